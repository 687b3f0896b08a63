// The links, routes, rules and sets of a snapshot.

#include <algorithm>

#include "compare/capture.hpp"
#include "compare/ordinary.hpp"
#include "net/network.hpp"

namespace hosthook::compare {
namespace {

constexpr const char* kLocalTable = "255";

/// Tells which parts of one node's network follow its pods and Services.
class Passing {
 public:
  explicit Passing(const net::Network& network) {
    for (const net::Part& part : network.parts) {
      const std::string name = part.field("name");
      if (part.object.kind == claim_kinds::kChain && is_a_main_chain(name)) main_chains_.insert(name);
      if (part.object.kind == claim_kinds::kLink && has(claim_kinds::kLink, name) &&
          has("link-type", part.field("type")))
        links_.insert(name);
    }
  }

  [[nodiscard]] bool has(const std::string& kind, const std::string& name) const {
    return comes_and_goes(kind, name) || std::ranges::any_of(main_chains_, [&](const std::string& chain) {
             return comes_and_goes_beside(chain, kind, name);
           });
  }

  [[nodiscard]] bool has(const net::Part& part) const {
    const auto& [kind, name] = part.object;
    if (const auto* spot = std::get_if<net::FirewallSpot>(&part.handle)) {
      return has(claim_kinds::kChain, spot->chain) || has(claim_kinds::kChain, spot->target) ||
             (kind == claim_kinds::kChain && only_holds_others(kind, spot->chain));
    }
    if (kind == claim_kinds::kLink) return links_.contains(name);
    // The first rule of any program makes iptables' own table.
    if (kind == claim_kinds::kNftTable && !part.vital.empty()) return true;
    return has(kind, name) || (kind == claim_kinds::kRoute && has_route(part));
  }

 private:
  [[nodiscard]] bool has_route(const net::Part& route) const {
    const std::string protocol = route.field("protocol");
    // These say no more than the links' addresses do.
    if (route.field("table") == kLocalTable) return protocol == kByTheKernel;
    return route.vital.empty() && (has("route-protocol", protocol) || links_.contains(route.field("link")));
  }

  std::set<std::string> main_chains_;
  std::set<std::string> links_;
};

/// What a claim for something else could have in common with a passing part. Empty if nothing.
std::string claimable_fields(const net::Part& part, const Passing& passing) {
  const std::string& kind = part.object.kind;
  if (const auto* spot = std::get_if<net::FirewallSpot>(&part.handle))
    return passing.has(claim_kinds::kChain, spot->chain) ? "" : part.field("comment");
  if (kind != claim_kinds::kRoute && kind != claim_kinds::kRoutingRule) return {};
  return part.field("table") + ' ' + part.field("protocol") + part.field("priority") + ' ' +
         part.field("mark");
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
  const Passing passing{network};
  std::set<Object> sampled;
  std::map<Object, std::size_t> copies;
  for (const net::Part& part : network.parts) {
    const Object object{.kind = part.object.kind, .name = storable(part.object.name)};
    if (passing.has(part)) {
      const Object sort{.kind = object.kind, .name = claimable_fields(part, passing)};
      if (!sort.name.empty() && sampled.insert(sort).second) state.samples[object] = item_of(part);
      continue;
    }
    const auto [slot, is_first] = state.items.emplace(object, item_of(part));
    if (!is_first) slot->second.facts["copies"] = std::to_string(++copies[object] + 1);
  }
}

}  // namespace hosthook::compare
