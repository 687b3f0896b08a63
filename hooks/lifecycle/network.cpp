#include "lifecycle/network.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hosthook {
namespace {

/// A table's chains and rules go in one transaction, and everything else by itself.
void add_removal(Stage& stage, const net::Part& part) {
  const auto* spot = std::get_if<net::FirewallSpot>(&part.handle);
  if (spot != nullptr && !stage.empty()) {
    std::vector<net::Part>& parts = std::get<TearDown>(stage.back()).parts;
    const auto* last = std::get_if<net::FirewallSpot>(&parts.back().handle);
    if (last != nullptr && last->program == spot->program && last->table == spot->table)
      return parts.push_back(part);
  }
  stage.emplace_back(TearDown{.parts = {part}});
}

}  // namespace

std::optional<net::Network> observe_network(const Node& node, const std::vector<NetworkClaim>& claims) {
  if (!node.host_network) return std::nullopt;
  return net::observe(node.root, claims, node.addresses);
}

Result<> check_lifelines(const std::optional<net::Network>& network, const Recipe& recipe) {
  if (!network) return {};
  for (const auto& [line, claim] : recipe.network) {
    for (const net::Part* part : network->claimed_by({claim})) {
      if (part->vital.empty()) continue;
      return recipe_error(
          recipe.origin, {.cause = fmt::format("line {}: it names the {} {}, and {}", line, part->object.kind,
                                               part->object.name, part->vital),
                          .remedy = "removing that could cut the node off; narrow the entry, or drop it"});
    }
  }
  return {};
}

Stage tear_down(const std::vector<const net::Part*>& parts, std::vector<Line>& lines) {
  Stage stage;
  for (const net::Part* part : parts) {
    if (!part->vital.empty()) {
      lines.push_back(
          {.verdict = Verdict::Blocked, .reason = part->vital + ", so it stays", .object = part->object});
    } else if (std::holds_alternative<std::monostate>(part->handle)) {
      lines.push_back({.verdict = Verdict::Stale,
                       .reason = "its BPF programs may still be attached; a reboot detaches them",
                       .object = part->object});
    } else {
      lines.push_back({.verdict = Verdict::Removed, .reason = "cannot be restored", .object = part->object});
      add_removal(stage, *part);
    }
  }
  return stage;
}

std::vector<Line> unknown_parts(const net::Network& network) {
  std::vector<Line> lines;
  for (const auto& [kind, error] : network.unknown) {
    lines.push_back({.verdict = Verdict::Unknown,
                     .reason = fmt::format("{}: {}{}{}", error.what, error.cause,
                                           error.remedy.empty() ? "" : "; ", error.remedy),
                     .object = Object{.kind = kind, .name = "*"}});
  }
  return lines;
}

void release_network(Draft& draft, const std::vector<NetworkClaim>& adopted) {
  std::vector<NetworkClaim> claims = draft.mine_ahead().network;
  const auto& network = draft.node->network;
  if (!network) {
    if (claims.empty() && adopted.empty()) return;
    draft.lines.push_back({.verdict = claims.empty() ? Verdict::Skipped : Verdict::Held,
                           .reason = kNetworkOutOfSight,
                           .object = Object{.kind = "network", .name = draft.name}});
    return;
  }
  for (const NetworkClaim& claim : adopted) {
    if (std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  }

  std::vector<const net::Part*> parts = network->claimed_by(claims);
  for (const auto& [name, other] : draft.after) {
    if (name == draft.name || other.network.empty()) continue;
    for (const net::Part* theirs : network->claimed_by(other.network)) {
      if (std::erase(parts, theirs) != 0)
        draft.lines.push_back(
            {.verdict = Verdict::Shared, .reason = "also recorded by " + name, .object = theirs->object});
    }
  }
  draft.teardown = tear_down(parts, draft.lines);
  std::ranges::move(unknown_parts(*network), std::back_inserter(draft.lines));
  if (!draft.teardown.empty()) draft.mine_ahead().network = claims;
  std::erase_if(claims, [&](const NetworkClaim& claim) { return !network->unknown.contains(claim.kind); });
  draft.mine_after().network = std::move(claims);
}

}  // namespace hosthook
