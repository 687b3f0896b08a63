#include "net/bridges.hpp"

#include <linux/rtnetlink.h>

#include <algorithm>

#include "net/rtnetlink.hpp"

namespace hosthook::net {

bool is_a_pods_link_type(const std::string& type) {
  return type == "veth" || type == "netkit" || type == "tun";
}

bool Bridges::are_empty(const std::set<std::string>& names) const {
  const auto is_a_pods = [](const auto& port) { return is_a_pods_link_type(port.second); };
  return std::ranges::all_of(names, [&](const std::string& name) {
    return !ports.contains(name) || std::ranges::none_of(ports.at(name), is_a_pods);
  });
}

Result<Bridges> read_bridges() {
  Routing routing = TRY(read_routing());
  Bridges bridges;
  for (const auto& [index, link] : routing.links) {
    const auto master = routing.links.find(link.master);
    if (master != routing.links.end() && master->second.type == "bridge")
      bridges.ports[master->second.name].emplace(link.name, link.type);
  }
  std::erase_if(routing.links, [](const auto& item) { return item.second.type != "bridge"; });
  for (const auto& [index, link] : routing.links) {
    bridges.ports.try_emplace(link.name);
    for (const Address& address : link.addresses) {
      const auto parsed = IpAddress::parse(address.text);
      if (parsed && parsed->is_v4) bridges.addresses.try_emplace(link.name, *parsed, address.length);
    }
  }
  for (const Route& route : routing.routes) {
    const auto destination = Subnet::parse(route.destination);
    if (!destination || route.table != RT_TABLE_MAIN || !route.on_link || route.links.size() != 1) continue;
    if (const auto link = routing.links.find(route.links.front()); link != routing.links.end())
      bridges.routes.push_back({.destination = *destination, .bridge = link->second.name});
  }
  return bridges;
}

}  // namespace hosthook::net
