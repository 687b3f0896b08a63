#include "kinds/network/observe.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "node/processes.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "recipe/built_in.hpp"

namespace hosthook {
namespace {

/// The built-in products that have a network. One may be part of another, as Flannel is of Canal.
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

}  // namespace

std::optional<net::Network> observe_network(const Node& node, const std::vector<NetworkClaim>& claims) {
  if (!node.host_network) return std::nullopt;
  return net::observe(node.root, claims, node.addresses);
}

Result<> check_lifelines(const Node& node, const Recipe& recipe) {
  const auto network = observe_network(node, recipe.node_claims());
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

Result<> NetworkKind::locate(const Payload& payload, Locator& /*locator*/, Wishes& wishes) {
  wishes.network = payload.recipe.node_claims();
  for (const NetworkRule& rule : payload.recipe.retracted) wishes.retracted.push_back(rule.claim);
  return {};
}

Result<> NetworkKind::observe(Surveyor& surveyor) {
  const Focus& focus = surveyor.focus;
  if (focus.goal == Goal::Other || focus.goal == Goal::Upkeep) return {};
  const bool a_bridge_may_go = observe_pod_networks(surveyor);
  if (focus.spare_network) return {};
  std::vector<NetworkClaim> claims = surveyor.wanted->network;
  for (const Manifest* manifest : surveyor.manifests)
    std::ranges::copy(manifest->network, std::back_inserter(claims));
  Survey& survey = surveyor.survey;
  std::vector<NetworkClaim> concerned = claims;
  if (a_bridge_may_go) concerned.push_back({.kind = claim_kinds::kLink});
  const auto may_be_in_a_rule = [](const NetworkClaim& claim) {
    return claim.kind == claim_kinds::kLink || claim.kind == claim_kinds::kIpset;
  };
  if (std::ranges::any_of(claims, may_be_in_a_rule))
    concerned.push_back({.kind = claim_kinds::kFirewallRule});
  survey.network = observe_network(*surveyor.node, concerned);
  if (focus.goal == Goal::Uninstall && survey.network && !claims.empty() && !focus.after_pods)
    survey.network_users = TRY(observe_network_users(*surveyor.node));
  return {};
}

}  // namespace hosthook
