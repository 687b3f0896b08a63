#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/network.hpp"

/// Where the parts come from. Private to this folder.
namespace hosthook::net {

// ovsdb.cpp

struct SeenBridge {
  std::string name;
  OvsBridge handle;
  std::set<std::string> interfaces;
};
/// With Open vSwitch stopped, it fails only if its database may hold one of `wanted`.
[[nodiscard]] Result<std::vector<SeenBridge>> list_ovs_bridges(const Root& root,
                                                               const std::vector<NetworkClaim>& wanted);
[[nodiscard]] Result<> remove_bridge(const Root& root, const OvsBridge& bridge);

// routing.cpp

/// Routing rules, routes, those bridges, and links, each marked if the node depends on it.
[[nodiscard]] Result<std::vector<Part>> list_routing(const std::vector<SeenBridge>& bridges,
                                                     const std::vector<std::string>& addresses);

// netfilter.cpp

[[nodiscard]] Result<std::vector<Part>> list_nft_tables();
[[nodiscard]] Result<std::vector<Part>> list_ipsets();
/// Whether iptables-nft has a table of this address family.
[[nodiscard]] Result<bool> has_iptables_nft(std::uint8_t family);

// iptables.cpp

/// From both back ends, for IPv4 and IPv6.
[[nodiscard]] Result<std::vector<Part>> list_firewall(const Root& root);
/// The rules, and the chains that are not built in, of what `iptables-save` printed.
[[nodiscard]] Result<std::vector<Part>> parse_firewall(std::string_view dump, const FirewallSpot& source);
[[nodiscard]] Result<> remove_from_firewall(const Root& root, const std::vector<Part>& parts);

}  // namespace hosthook::net
