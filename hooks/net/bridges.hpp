#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/result.hpp"

namespace hosthook::net {

/// The bridges in this process's network, as far as they decide where a pod's packets go.
struct Bridges {
  struct Route {
    Subnet destination;
    std::string bridge;
  };
  /// By bridge: its first IPv4 address, and the length of that one's prefix.
  std::map<std::string, std::pair<IpAddress, unsigned>> addresses;
  /// Those of the main table that lead straight to a bridge. Of two with one destination, the first is used.
  std::vector<Route> routes;
  /// For every bridge: the name and the type of each link that is attached to it.
  std::map<std::string, std::map<std::string, std::string>> ports;

  /// True if no pod is attached to any of these. One that does not exist is empty.
  [[nodiscard]] bool are_empty(const std::set<std::string>& names) const;
};

/// Whether a port of this type may lead to a pod, or to a container or virtual machine that is no pod.
[[nodiscard]] bool is_a_pods_link_type(const std::string& type);

/// It needs no privilege.
[[nodiscard]] Result<Bridges> read_bridges();

}  // namespace hosthook::net
