#include "lifecycle/network.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "lifecycle/holds.hpp"
#include "node/processes.hpp"
#include "recipe/built_in.hpp"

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

/// Takes `theirs` out of `parts`, with a line like `line` for each, and tells whether any was there.
bool spare(const std::vector<const net::Part*>& theirs, Line line, std::vector<const net::Part*>& parts,
           std::vector<Line>& lines) {
  const std::size_t before = parts.size();
  for (const net::Part* part : theirs) {
    line.object = part->object;
    if (std::erase(parts, part) != 0) lines.push_back(line);
  }
  return parts.size() < before;
}

std::optional<std::string> why_in_use(const Holds& holds, const NetworkUser& user) {
  if (user.running) return *user.running + " is running, and uses it";
  for (const std::string& plugin : user.plugins) {
    if (cni::plugin_facts().reference.contains(plugin)) continue;
    if (auto why = holds.reason(plugin)) return why;
  }
  return std::nullopt;
}

/// A network cannot be restored, so it outlasts whatever would hold a binary (rule 7).
bool hold_what_is_used(Draft& draft, const net::Network& network, const std::vector<NetworkClaim>& claims,
                       std::vector<const net::Part*>& parts) {
  if (parts.empty() || !draft.node->network_users) return false;
  std::vector<NetworkUser> users = *draft.node->network_users;
  NetworkUser& own = users.emplace_back(NetworkUser{.claims = claims});
  for (const auto& [path, file] : draft.mine_after().files) {
    if (file.plugin) own.plugins.insert(path.name());
  }
  for (const auto& [path, pattern] : draft.mine_ahead().generated)
    own.plugins.insert(pattern.signature.plugins.begin(), pattern.signature.plugins.end());
  Holds holds{draft, {}};
  holds.add_caches();
  bool held = false;
  for (const NetworkUser& user : users) {
    const auto why = why_in_use(holds, user);
    if (why && spare(network.claimed_by(user.claims), {.verdict = Verdict::Held, .reason = *why}, parts,
                     draft.lines))
      held = true;
  }
  return held;
}

}  // namespace

std::optional<net::Network> observe_network(const Node& node, const std::vector<NetworkClaim>& claims) {
  if (!node.host_network) return std::nullopt;
  return net::observe(node.root, claims, node.addresses);
}

Result<std::vector<NetworkUser>> observe_network_users(const Node& node) {
  const std::set<std::string> programs = TRY(running_programs(node.root));
  std::vector<NetworkUser> users;
  for (const Recipe& product : built_in_recipes(variables_of(node.dirs))) {
    if (product.network.empty()) continue;
    NetworkUser& user = users.emplace_back(
        NetworkUser{.claims = product.node_claims(), .running = product.writers.running_among(programs)});
    for (const GeneratedRule& rule : product.generated)
      user.plugins.insert(rule.signature.plugins.begin(), rule.signature.plugins.end());
  }
  return users;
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

void spare_recorded(const net::Network& network, const Ledger& ledger, const std::string& leaving,
                    std::vector<const net::Part*>& parts, std::vector<Line>& lines) {
  for (const auto& [name, other] : ledger) {
    if (name == leaving || other.network.empty()) continue;
    spare(network.claimed_by(other.network),
          {.verdict = Verdict::Shared, .reason = "also recorded by " + name}, parts, lines);
  }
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
  spare_recorded(*network, draft.after, draft.name, parts, draft.lines);
  const bool held = hold_what_is_used(draft, *network, claims, parts);
  draft.teardown = tear_down(parts, draft.lines);
  std::ranges::move(unknown_parts(*network), std::back_inserter(draft.lines));
  if (!draft.teardown.empty()) draft.mine_ahead().network = claims;
  std::erase_if(claims,
                [&](const NetworkClaim& claim) { return !held && !network->unknown.contains(claim.kind); });
  draft.mine_after().network = std::move(claims);
}

}  // namespace hosthook
