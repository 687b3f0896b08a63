#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "base/path.hpp"

/// How a config that uses the `host-local` plugin gives pods their addresses.
namespace hosthook::cni {

struct AddressRange {
  Subnet subnet;
  IpAddress first;
  IpAddress last;
  IpAddress gateway;  ///< It is never leased.

  [[nodiscard]] bool can_lease(const IpAddress& address) const {
    return first <= address && address <= last && address != gateway;
  }
  [[nodiscard]] IpAddress::Number capacity() const;
};

struct Addressing {
  HostPath lease_dir;  ///< It has a file for each leased address, which holds the id of its sandbox.
  /// A pod gets one address from each of these sets. There is none if the plugin that calls `host-local`
  /// chooses the subnet.
  std::vector<std::vector<AddressRange>> range_sets;
  /// The bridge that has each subnet's gateway as its address. Empty if there is none.
  std::string bridge;
  bool replaces_address = false;        ///< The plugin takes another subnet's address off that bridge.
  std::optional<HostPath> subnet_file;  ///< Flannel's, which names the subnets.

  /// The plugin adds an IPv6 address beside any others, but refuses a bridge whose first IPv4 address and
  /// prefix length are not its own. This gives the range that it needs them to be of, if it would refuse
  /// these.
  [[nodiscard]] std::optional<AddressRange> needs_instead_of(
      const std::pair<IpAddress, unsigned>& address) const;

  /// Takes the subnets from the text of that file.
  void read_subnet_file(std::string_view text);
};

/// One for each plugin of the config that uses `host-local`, its inline delegates included.
[[nodiscard]] std::vector<Addressing> addressing_of(std::string_view config);

}  // namespace hosthook::cni
