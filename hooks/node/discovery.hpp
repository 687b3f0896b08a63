#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/runtime_kind.hpp"
#include "node/runtime_config.hpp"
#include "node/services.hpp"

namespace hosthook {

struct Discovered {
  Sourced<std::vector<HostPath>> bin_dirs;  ///< At least one, in the runtime's order.
  Sourced<HostPath> net_dir;
  std::vector<HostPath> other_net_dirs;
  std::optional<HostPath> config_template;
  Sourced<HostPath> kubelet_dir;
  Sourced<HostPath> socket;
  RuntimeKind runtime = RuntimeKind::Unknown;
  std::string default_network;
  std::size_t configs_loaded = 1;
  bool needs_containerd_2 = false;
  std::vector<std::string> addresses;  ///< The kubelet's `--node-ip`.
  std::string stop_kubelet;
  Services services;
  /// Configs that are there but could not be read, so that the values above may be wrong (rule 10).
  std::vector<std::pair<HostPath, std::string>> unreadable;
};

/// It asks the runtime first. Then come the command lines of the runtime and the kubelet, their config files,
/// the known distributions and the upstream defaults. `runtime` and `socket` are what the user said, if
/// anything.
[[nodiscard]] Discovered discover(const Root& root, const std::string& runtime, const std::string& socket);

}  // namespace hosthook
