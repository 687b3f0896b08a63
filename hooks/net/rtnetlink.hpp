#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/netlink.hpp"

/// Links, routes and routing rules, as the kernel lists them. Private to this folder.
namespace hosthook::net {

struct Address {
  std::string text;
  unsigned length = 0;  ///< Of its prefix.
  bool alone = false;   ///< A /32 or a /128, so it reaches no neighbour.
};

struct Link {
  std::string name;
  std::string type;  ///< Empty for hardware, and for the loopback.
  int master = 0;
  int lower = 0;                   ///< What it is built on, or its peer, if that is in this namespace.
  bool crosses = false;            ///< That is in another namespace.
  std::vector<Address> addresses;  ///< The global ones.
  netlink::Request removal;
};

struct Route {
  std::string text;
  std::string destination;
  std::uint32_t table = 0;
  unsigned protocol = 0;
  bool is_default = false;  ///< Or half of one, as VPNs make them.
  bool on_link = false;     ///< It has no gateway.
  std::vector<int> links;   ///< None for a blackhole, or for local delivery.
  std::string source;
  netlink::Request removal;
};

struct RoutingRule {
  std::string text;
  std::uint32_t table = 0;
  std::uint32_t priority = 0;
  std::uint32_t mark = 0;
  bool selective = false;  ///< Most of the node's own traffic passes it by.
  std::string source;
  netlink::Request removal;
};

struct Routing {
  std::map<int, Link> links;  ///< By index.
  std::vector<Route> routes;
  std::vector<RoutingRule> rules;
};

/// For IPv4 and IPv6.
[[nodiscard]] Result<Routing> read_routing();

}  // namespace hosthook::net
