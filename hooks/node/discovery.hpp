#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/runtime_kind.hpp"
#include "host/root.hpp"

namespace hosthook {

/// A value, and where it came from.
template <class T>
struct Sourced {
  T value{};
  std::string source;  ///< Empty for an upstream default that nothing on the node bears out.
};

/// What a runtime's own config says. Empty means that it does not.
struct RuntimeConfig {
  std::string file;  ///< The first one that exists.
  Sourced<std::vector<std::string>> bin_dirs;
  Sourced<std::string> net_dir;
  std::vector<std::string> other_net_dirs;  ///< Of containerd's runtime classes.
  Sourced<std::string> config_template;     ///< containerd makes a config of this file.
  Sourced<std::string> socket;
  std::string default_network;      ///< CRI-O uses the config of this name, wherever it sorts.
  std::size_t configs_loaded = 1;   ///< containerd's `max_conf_num`.
  bool needs_containerd_2 = false;  ///< No older one reads a config of this version.
};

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
  /// Configs that are there but could not be read, so that the values above may be wrong (rule 10).
  std::vector<std::pair<HostPath, std::string>> unreadable;
};

/// From the runtime's and the kubelet's own config, then the known distributions, then the upstream
/// defaults. `runtime` and `socket` are what the user said, if anything.
[[nodiscard]] Discovered discover(const Root& root, const std::string& runtime, const std::string& socket);

/// Where any runtime or distribution that we know puts its socket.
[[nodiscard]] std::vector<HostPath> known_runtime_sockets();

/// Reads the files that discovery rests on, and remembers those that it could not.
class ConfigReader {
 public:
  explicit ConfigReader(const Root& root) : root_{&root} {}

  std::vector<std::pair<HostPath, std::string>> unreadable;

  /// Each file that a path matches, with its text, in order. `*` matches within one name.
  [[nodiscard]] std::vector<std::pair<HostPath, std::string>> read(const HostPath& pattern);
  [[nodiscard]] RuntimeConfig containerd(const HostPath& file);
  [[nodiscard]] RuntimeConfig crio();

 private:
  const Root* root_;
};

}  // namespace hosthook
