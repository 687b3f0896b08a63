#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>

#include "base/path.hpp"

namespace hosthook::cni {

/// What the plugins of a config make on a node, and leave there when the config goes.
struct PodNetwork {
  std::string name;
  std::set<std::string> bridges;
  std::set<HostPath> lease_dirs;  ///< Those of `host-local`.
  std::set<HostPath> cache_dirs;  ///< Where its plugins keep a file for each pod, of any network.
  friend auto operator<=>(const PodNetwork&, const PodNetwork&) = default;
};

/// It is empty for a config that does not parse.
[[nodiscard]] PodNetwork pod_network_of(std::string_view config);

[[nodiscard]] std::set<std::string> bridges_of(const std::set<PodNetwork>& networks);

/// True for the name of a file that `host-local` keeps in a lease directory.
[[nodiscard]] bool is_lease_dir_file(const std::string& name);

}  // namespace hosthook::cni
