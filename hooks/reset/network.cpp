// The network state that products have left, and the bridges that CNI configs used.

#include <algorithm>

#include "kinds/network/observe.hpp"
#include "kinds/network/plan.hpp"
#include "recipe/built_in.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

std::vector<NetworkClaim> bridge_claims(const Outset& outset) {
  std::vector<NetworkClaim> claims;
  for (const std::string& bridge : outset.bridges) {
    // In a config it is a name, and in a claim it would be a pattern.
    if (bridge.find_first_of("*#%") == std::string::npos)
      claims.push_back({.kind = claim_kinds::kLink, .fields = {{"name", bridge}, {"type", "bridge"}}});
  }
  return claims;
}

std::vector<NetworkClaim> proven_claims(const Pass& pass, const std::vector<Recipe>& products) {
  std::vector<NetworkClaim> proven;
  for (const Recipe& product : products) {
    if (pass.outset->products.contains(product.name))
      std::ranges::copy(product.node_claims(), std::back_inserter(proven));
  }
  return proven;
}

/// What goes. `lines` gains a line for each part that stays.
std::vector<const net::Part*> choose_parts(const Pass& pass, const net::Network& network,
                                           const std::vector<Recipe>& products,
                                           const std::vector<NetworkClaim>& proven,
                                           std::vector<Line>& lines) {
  std::vector<const net::Part*> parts = network.claimed_by(proven);
  const std::set<const net::Part*> going{parts.begin(), parts.end()};
  for (const Recipe& product : products) {
    for (const net::Part* part : network.claimed_by(product.node_claims())) {
      if (!going.contains(part) && part->vital.empty())
        lines.push_back(
            {.verdict = Verdict::Stale, .reason = only_reported(pass, product.name), .object = part->object});
    }
  }
  // A bridge keeps its address, which the next cluster's plugin would refuse. A dry run's pods still use it.
  const bool pods_would_go = pass.foresees && !pass.outset->had_pods.empty();
  for (const net::Part* bridge : network.claimed_by(bridge_claims(*pass.outset))) {
    if (going.contains(bridge)) continue;
    if (bridge->vital.empty() && (pods_would_go || bridge->field("ports") == "0")) {
      parts.push_back(bridge);
    } else {
      lines.push_back(
          {.verdict = Verdict::Kept,
           .reason = bridge->vital.empty() ? "something is still attached to this bridge" : bridge->vital,
           .object = bridge->object});
    }
  }
  return parts;
}

}  // namespace

Result<> remove_network(Pass& pass) {
  const std::vector<Recipe> products = built_in_recipes(variables_of(pass.node->dirs));
  std::vector<NetworkClaim> claims = bridge_claims(*pass.outset);
  for (const Recipe& product : products) std::ranges::copy(product.node_claims(), std::back_inserter(claims));
  const auto network = observe_network(*pass.node, claims);
  if (!network) {
    pass.report.lines.push_back({.verdict = Verdict::Skipped,
                                 .reason = kNetworkOutOfSight,
                                 .object = Object{.kind = "step", .name = "network"}});
    return {};
  }

  std::vector<Line> lines = unknown_parts(*network);
  const std::vector<NetworkClaim> proven = proven_claims(pass, products);
  std::vector<const net::Part*> parts = choose_parts(pass, *network, products, proven, lines);
  if (!pass.wants("installations"))
    spare_recorded(*network, TRY(pass.driver().read_ledger()), {}, parts, lines);
  network->add_dependent_rules(parts, proven);
  const Stage stage = tear_down(parts, lines);
  pass.carry_out({stage}, std::move(lines));
  return {};
}

}  // namespace hosthook::reset
