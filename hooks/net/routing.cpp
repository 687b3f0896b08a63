// Which links, routes and routing rules the node itself depends on (rule 12).

#include <linux/rtnetlink.h>
#include <net/if.h>

#include <algorithm>
#include <array>

#include "net/rtnetlink.hpp"
#include "net/sources.hpp"

namespace hosthook::net {
namespace {

class Lifelines {
 public:
  Lifelines(const Routing& routing, const std::vector<SeenBridge>& bridges,
            const std::vector<std::string>& addresses)
      : routing_{&routing}, addresses_{addresses.begin(), addresses.end()} {
    for (const RoutingRule& rule : routing.rules) {
      if (!rule.selective) everyday_tables_.insert(rule.table);
    }
    for (const Route& route : routing.routes) {
      if (!route.is_default || !everyday_tables_.contains(route.table)) continue;
      for (const int index : route.links) links_.emplace(index, "it carries the node's default route");
      addresses_.insert(route.source);
    }
    addresses_.erase("");
    for (const auto& [index, link] : routing.links) {
      for (const Address& address : link.addresses) {
        if (!addresses_.contains(address.text) && !leads_outside(index, address) && !links_.contains(index))
          continue;
        links_.emplace(index, "it carries the node's address " + address.text);
        addresses_.insert(address.text);
      }
    }
    for (std::size_t known = 0; std::exchange(known, links_.size()) != links_.size();) spread(bridges);
  }

  [[nodiscard]] std::string of_link(int index) const {
    return links_.contains(index) ? links_.at(index) : "";
  }

  [[nodiscard]] std::string of(const SeenBridge& bridge) const {
    for (const int index : links_in(bridge)) {
      if (links_.contains(index))
        return "the node's traffic passes through its " + routing_->links.at(index).name;
    }
    return {};
  }

  [[nodiscard]] std::string of(const Route& route) const {
    if (route.table == RT_TABLE_LOCAL) return "it delivers the node's own traffic";
    if (std::ranges::none_of(route.links, [&](int index) { return links_.contains(index); })) return {};
    if (route.is_default) return "it is a default route of the node's";
    return route.on_link ? "it reaches the node's neighbours" : "";
  }

  [[nodiscard]] std::string of(const RoutingRule& rule) const {
    if (rule.selective && rule.table != RT_TABLE_LOCAL && !addresses_.contains(rule.source)) return {};
    const bool needed =
        rule.table == RT_TABLE_MAIN || std::ranges::any_of(routing_->routes, [&](const Route& route) {
          return route.table == rule.table && !of(route).empty();
        });
    return needed ? "it routes the node's own traffic" : "";
  }

 private:
  static bool is_wire(const Link& link) {
    constexpr std::array kTypes{"", "bond", "team", "vlan", "macvlan", "ipvlan"};
    return std::ranges::count(kTypes, link.type) != 0;
  }

  /// A node need have no default route. An address is its own if it faces a wire, or for a node that is
  /// itself a container, a subnet in another namespace.
  [[nodiscard]] bool leads_outside(int index, const Address& address) const {
    const Link& link = routing_->links.at(index);
    return is_wire(link) || (link.crosses && !address.alone) ||
           std::ranges::any_of(routing_->links, [&](const auto& port) {
             return port.second.master == index && is_wire(port.second);
           });
  }

  [[nodiscard]] std::vector<int> links_in(const SeenBridge& bridge) const {
    std::vector<int> found;
    for (const auto& [index, link] : routing_->links) {
      const auto is_it = [&](const std::string& name) { return name.substr(0, IFNAMSIZ - 1) == link.name; };
      if (std::ranges::any_of(bridge.interfaces, is_it)) found.push_back(index);
    }
    return found;
  }

  /// One step, from each known link to what it is built on and to all that shares a bridge or bond with it.
  void spread(const std::vector<SeenBridge>& bridges) {
    const auto join = [&](int from, int to) {
      if (links_.contains(from) && routing_->links.contains(from) && routing_->links.contains(to))
        links_.emplace(to, "the node's traffic passes through it and " + routing_->links.at(from).name);
    };
    for (const auto& [index, link] : routing_->links) {
      join(index, link.lower);
      // The ports of every Open vSwitch bridge have one and the same master.
      const auto master = routing_->links.find(link.master);
      if (master == routing_->links.end() || master->second.type == "openvswitch") continue;
      join(index, link.master);
      join(link.master, index);
    }
    for (const SeenBridge& bridge : bridges) {
      if (of(bridge).empty()) continue;
      for (const int index : links_in(bridge))
        links_.emplace(index, "the node's traffic passes through its bridge " + bridge.name);
    }
  }

  const Routing* routing_;
  std::set<std::string> addresses_;
  std::set<std::uint32_t> everyday_tables_{RT_TABLE_MAIN};
  std::map<int, std::string> links_;
};

}  // namespace

Result<std::vector<Part>> list_routing(const std::vector<SeenBridge>& bridges,
                                       const std::vector<std::string>& addresses) {
  using std::to_string;
  const Routing routing = TRY(read_routing());
  const Lifelines lifelines{routing, bridges, addresses};
  std::vector<Part> parts;
  for (const RoutingRule& rule : routing.rules) {
    parts.push_back({.object = {.kind = claim_kinds::kRoutingRule, .name = rule.text},
                     .fields = {{"table", to_string(rule.table)},
                                {"priority", to_string(rule.priority)},
                                {"mark", to_string(rule.mark)}},
                     .vital = lifelines.of(rule),
                     .handle = rule.removal});
  }
  for (const Route& route : routing.routes) {
    parts.push_back({.object = {.kind = claim_kinds::kRoute, .name = route.text},
                     .fields = {{"table", to_string(route.table)}, {"protocol", to_string(route.protocol)}},
                     .vital = lifelines.of(route),
                     .handle = route.removal});
    for (const int index : route.links) {
      if (routing.links.contains(index)) parts.back().fields.emplace("link", routing.links.at(index).name);
    }
  }
  for (const SeenBridge& bridge : bridges) {
    parts.push_back({.object = {.kind = claim_kinds::kOvsBridge, .name = bridge.name},
                     .fields = {{"name", bridge.name}},
                     .vital = lifelines.of(bridge),
                     .handle = bridge.handle});
  }
  std::map<int, int> ports;
  for (const auto& [index, link] : routing.links) ++ports[link.master];
  for (const auto& [index, link] : routing.links) {
    parts.push_back(
        {.object = {.kind = claim_kinds::kLink, .name = link.name},
         .fields = {{"name", link.name}, {"type", link.type}, {"ports", to_string(ports[index])}},
         .vital = link.type.empty() ? "it is a device of the node's own" : lifelines.of_link(index),
         .handle = link.removal});
    for (const Address& address : link.addresses)
      parts.back().fields.emplace("addresses", address.text + '/' + to_string(address.length));
  }
  return parts;
}

}  // namespace hosthook::net
