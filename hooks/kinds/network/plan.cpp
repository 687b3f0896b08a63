#include "kinds/network/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "kinds/network/plan_pod_networks.hpp"
#include "plan/holds.hpp"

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
bool hold_what_is_used(FinalDraft& draft, const net::Network& network,
                       const std::vector<NetworkClaim>& claims, std::vector<const net::Part*>& parts) {
  if (parts.empty() || !draft.survey->network_users) return false;
  std::vector<NetworkUser> users = *draft.survey->network_users;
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

/// What was there first, once these claims are recorded too. If the network is out of sight, nothing more is
/// known to be.
std::set<Object> older_parts(BareDraft& draft, const std::vector<NetworkClaim>& claims) {
  std::set<Object> older = draft.mine_ahead().older_network;
  const auto& network = draft.survey->network;
  if (!network) return older;
  const auto concerns = [](const net::Part& part, const std::vector<NetworkClaim>& some) {
    return net::is_named_by(part, some) || net::refers_to_any(part, some);
  };
  const auto is_a_products = [&](const net::Part& part) {
    return std::ranges::any_of(draft.survey->stored.ledger, [&](const auto& item) {
      return concerns(part, item.second.network) && !item.second.older_network.contains(part.object);
    });
  };
  for (const net::Part& part : network->parts) {
    if (!concerns(part, claims)) continue;
    if (draft.adopting) {
      older.erase(part.object);
    } else if (!is_a_products(part)) {
      older.insert(part.object);
    }
  }
  return older;
}

/// An installation whose install could not see the network relies on what the others saw was there first.
void learn_older_parts(FinalDraft& draft, const net::Network& network) {
  std::set<Object>& older = draft.mine_after().older_network;
  for (const net::Part* part : network.claimed_by(draft.mine_after().network)) {
    for (const auto& [name, other] : draft.survey->stored.ledger) {
      if (other.older_network.contains(part->object)) older.insert(part->object);
    }
  }
}

/// What an earlier version made is still there after an upgrade, so its claims stay unless they are retracted
/// (rule 14).
std::vector<NetworkClaim> merged_claims(std::vector<NetworkClaim> claims, const Wanted& wanted) {
  std::erase_if(claims, [&](const NetworkClaim& claim) {
    return std::ranges::count(wanted.retracted, claim) != 0 && std::ranges::count(wanted.network, claim) == 0;
  });
  for (const NetworkClaim& claim : wanted.network) {
    if (std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  }
  return claims;
}

/// Any routing daemon may use the tables up to 250 and the protocol 17. So an adoption takes no such route or
/// rule from a node that has nothing else of a product that also has links or chains.
void spare_if_alone(FinalDraft& draft, const std::vector<NetworkClaim>& claims,
                    std::vector<const net::Part*>& parts) {
  constexpr unsigned long kLastSharedTable = 250;
  const auto is_anyones = [](const net::Part* part) {
    const auto table = part->fields.find("table");
    const auto protocol = part->fields.find("protocol");
    return table != part->fields.end() && (std::stoul(table->second) <= kLastSharedTable ||
                                           (protocol != part->fields.end() && protocol->second == "17"));
  };
  const auto has_a_name = [](const NetworkClaim& claim) { return claim.fields.contains("name"); };
  const bool has_other_traces = draft.survey->stored.ledger.contains(draft.name) || !draft.edits.empty();
  if (has_other_traces || std::ranges::none_of(claims, has_a_name) || !std::ranges::all_of(parts, is_anyones))
    return;
  spare(std::vector{parts},
        {.verdict = Verdict::Kept,
         .reason = "nothing else of the product is on this node, so it may be another program's"},
        parts, draft.lines);
}

void say_out_of_sight(Draft& draft, Verdict verdict) {
  draft.lines.push_back({.verdict = verdict,
                         .reason = kNetworkOutOfSight,
                         .object = Object{.kind = "network", .name = draft.name}});
}

/// A firewall that the recipe does not name was listed only for the rules that go with a link or a set.
void report_unlisted(Draft& draft, const net::Network& network, const std::vector<NetworkClaim>& claims,
                     bool removes) {
  const auto names = [&](const std::string& kind) {
    return std::ranges::count(claims, kind, &NetworkClaim::kind) != 0;
  };
  for (Line& line : unknown_parts(network)) {
    const std::string kind = line.subject().kind;
    if (names(kind)) {
      draft.lines.push_back(std::move(line));
    } else if (removes && kind == claim_kinds::kFirewallRule && !names(claim_kinds::kChain)) {
      draft.warnings.push_back("a firewall rule may still refer to what was removed: " + line.reason);
    }
  }
}

}  // namespace

void spare_recorded(const net::Network& network, const Ledger& ledger, const std::string& leaving,
                    std::vector<const net::Part*>& parts, std::vector<Line>& lines) {
  for (const auto& [name, other] : ledger) {
    if (name == leaving || other.network.empty()) continue;
    spare(network.claimed_by(other.network, other.older_network),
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

/// The cached result of a pod that is gone holds nothing, and goes with its network.
void NetworkKind::follow(Survey& survey) {
  std::erase_if(survey.caches, [&](const CachedConfig& cache) {
    const std::string& network = cache.attachment.network;
    return cache.replayed_by.empty() && !network.empty() && survey.deserted_networks.contains(network);
  });
}

Result<> NetworkKind::claim(BareDraft& draft, const Wanted& wanted) {
  if (draft.goal == Goal::Upkeep) return {};
  const std::vector<NetworkClaim> claims = merged_claims(draft.mine_ahead().network, wanted);
  const std::set<Object> older = older_parts(draft, wanted.network);
  draft.record([&](Manifest& mine) {
    mine.network = claims;
    mine.older_network = older;
  });
  return {};
}

Result<> NetworkKind::adopt(BareDraft& draft, const Wanted& described) {
  std::vector<NetworkClaim>& claims = draft.mine_after().network;
  if (!draft.survey->network) {
    if (claims.empty() && !described.network.empty()) say_out_of_sight(draft, Verdict::Skipped);
    return {};
  }
  draft.mine_after().older_network = older_parts(draft, described.network);
  adopt_bridges(draft.mine_after());
  claims = merged_claims(claims, described);
  return {};
}

/// What cannot be seen from here, or is still in use, stays in the manifest.
Result<> NetworkKind::finish(FinalDraft& draft, const Wanted& /*wanted*/) {
  std::vector<NetworkClaim> claims = draft.mine_after().network;
  if (draft.goal == Goal::Install) record_pod_networks(draft);
  if (draft.goal != Goal::Uninstall) return {};
  const auto& network = draft.survey->network;
  if (!network) {
    if (!claims.empty()) say_out_of_sight(draft, Verdict::Held);
    pass_over_pod_networks(draft, !claims.empty());
    return {};
  }

  if (!draft.adopting) learn_older_parts(draft, *network);
  const std::set<Object>& older = draft.mine_after().older_network;
  for (const net::Part& part : network->parts) {
    const bool only_refers =
        part.object.kind == claim_kinds::kFirewallRule && !net::is_named_by(part, claims);
    if (older.contains(part.object) && !only_refers)
      draft.lines.push_back({.verdict = Verdict::Kept,
                             .reason = "it was there before the install, so it stays",
                             .object = part.object});
  }
  std::vector<const net::Part*> parts = network->claimed_by(claims, older);
  spare_if_alone(draft, claims, parts);
  const bool holds_a_bridge = release_pod_networks(draft, *network, parts);
  spare_recorded(*network, draft.after, draft.name, parts, draft.lines);
  const bool held = hold_what_is_used(draft, *network, claims, parts) || holds_a_bridge;
  network->add_dependent_rules(parts, claims, older);
  Stage teardown = tear_down(parts, draft.lines);
  report_unlisted(draft, *network, claims, !teardown.empty());
  if (!teardown.empty()) {
    draft.mine_ahead().network = claims;
    draft.mine_ahead().older_network = older;
  }
  draft.after_files.push_back(std::move(teardown));
  std::erase_if(claims,
                [&](const NetworkClaim& claim) { return !held && !network->unknown.contains(claim.kind); });
  draft.mine_after().network = std::move(claims);
  return {};
}

}  // namespace hosthook
