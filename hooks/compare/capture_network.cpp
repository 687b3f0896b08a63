// The links, routes, rules and sets of a snapshot.

#include <algorithm>

#include "compare/capture.hpp"
#include "compare/ordinary.hpp"
#include "net/network.hpp"

namespace hosthook::compare {
namespace {

/// Patterns for the chains that the node's products keep for each pod.
std::vector<std::string> chains_for_pods(const net::Network& network) {
  std::vector<std::string> patterns;
  for (const net::Part& part : network.parts) {
    if (part.object.kind == claim_kinds::kChain)
      std::ranges::move(chains_for_pods_beside(std::get<net::FirewallSpot>(part.handle).chain),
                        std::back_inserter(patterns));
  }
  return patterns;
}

bool follows_pods(const net::Part& part, const std::vector<std::string>& pod_chains) {
  const auto& [kind, name] = part.object;
  const auto is_for_pods = [&](const std::string& chain) {
    return comes_and_goes(claim_kinds::kChain, chain) ||
           std::ranges::any_of(pod_chains,
                               [&](const std::string& pattern) { return claim_matches(pattern, chain); });
  };
  if (const auto* spot = std::get_if<net::FirewallSpot>(&part.handle))
    return is_for_pods(spot->chain) || is_for_pods(spot->target);
  // The first rule of any program makes iptables' own table.
  if (kind == claim_kinds::kNftTable && !part.vital.empty()) return true;
  const auto [first, last] = part.fields.equal_range("link");
  const auto is_a_pods = [](const auto& link) { return comes_and_goes(claim_kinds::kLink, link.second); };
  const bool leads_to_a_pod = kind == claim_kinds::kRoute && part.vital.empty() && first != last &&
                              std::all_of(first, last, is_a_pods);
  return leads_to_a_pod || comes_and_goes(kind, name);
}

Item item_of(const net::Part& part) {
  Item item{.vital = !part.vital.empty()};
  if (std::holds_alternative<net::FirewallSpot>(part.handle)) return item;  // Its name says it all.
  for (const auto& [field, value] : part.fields) {
    if (field == "ports" || value.empty()) continue;  // A bridge's ports are pods.
    std::string& fact = item.facts[field == "name" ? "ownName" : field];
    fact += (fact.empty() ? "" : " ") + storable(value);
  }
  return item;
}

}  // namespace

void capture_network(const Node& node, NodeState& state) {
  const net::Network network = net::observe_everything(node.root, node.addresses);
  for (const auto& [kind, error] : network.unknown) state.unknown[{.kind = kind}] = error.cause;
  const std::vector<std::string> pod_chains = chains_for_pods(network);
  std::map<Object, std::size_t> copies;
  for (const net::Part& part : network.parts) {
    if (follows_pods(part, pod_chains)) continue;
    const Object object{.kind = part.object.kind, .name = storable(part.object.name)};
    const auto [slot, is_first] = state.items.emplace(object, item_of(part));
    if (!is_first) slot->second.facts["copies"] = std::to_string(++copies[object] + 1);
  }
}

}  // namespace hosthook::compare
