#include "net/bridges.hpp"

#include <linux/rtnetlink.h>

#include "net/rtnetlink.hpp"

namespace hosthook::net {

Result<Bridges> read_bridges() {
  Routing routing = TRY(read_routing());
  std::erase_if(routing.links, [](const auto& item) { return item.second.type != "bridge"; });
  Bridges bridges;
  for (const auto& [index, link] : routing.links) {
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
