#pragma once

#include <map>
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
};

/// It needs no privilege.
[[nodiscard]] Result<Bridges> read_bridges();

}  // namespace hosthook::net
