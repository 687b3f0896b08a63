#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/runtime_kind.hpp"
#include "base/setting.hpp"
#include "base/state_layout.hpp"
#include "host/root.hpp"
#include "node/live_pods.hpp"
#include "node/services.hpp"

namespace hosthook {

/// What the user said about the node. Empty means unset.
struct NodeFlags {
  std::string root = "/";
  std::string bin_dir;
  std::string net_dir;
  std::string kubelet_dir;
  std::string cri_socket;
  std::string runtime;
  std::string state_dir;
  std::string live_pods;
  std::vector<std::string> addresses;
  bool host_network = false;
  bool host_sysctls = false;
};

inline constexpr const char* kDefaultBinDir = "/opt/cni/bin";
inline constexpr const char* kDefaultNetDir = "/etc/cni/net.d";
inline constexpr const char* kDefaultKubeletDir = "/var/lib/kubelet";
inline constexpr const char* kDefaultStateDir = "/var/lib/hosthook";

struct NodeDirs {
  Place bin;
  Place net;
  Place kubelet;
  StateLayout state;
  std::vector<Place> searched;              ///< Every directory in which the runtime looks for plugins.
  std::vector<Place> other_nets;            ///< The net dirs of runtime classes that have their own.
  std::optional<HostPath> config_template;  ///< The runtime makes a config of this file, whatever its name.
  bool bin_is_a_guess = false;
  std::optional<Place> runtimes_net;  ///< The net dir that the runtime reads, if that is known.
  bool sees_every_bin_dir = false;    ///< False if `searched` is only what the user gave, or the default.
  std::string default_network;        ///< If set, the runtime uses the config of this name.
  std::size_t configs_loaded = 1;     ///< A pod joins the networks of this many configs, from the first on.
  RuntimeKind runtime = RuntimeKind::Unknown;
  bool loads_parts = false;  ///< False if the runtime may be too old to load the parts of a list.

  [[nodiscard]] bool is_cni_dir(const HostPath& dir) const { return dir == bin.path || dir == net.path; }
};

/// A host, and where things are on it.
struct Node {
  Root root;
  NodeDirs dirs;
  /// Where a runtime may listen, the likeliest first.
  std::vector<HostPath> runtime_sockets;
  std::optional<LivePods> live_pods;  ///< For when none of those can be asked.
  std::string stop_kubelet;           ///< How a person does that here.
  Services services;
  /// Whether the network of this process is the node's, and may be changed (rule 12).
  bool host_network = false;
  bool host_sysctls = false;  ///< The same, for its sysctls alone.
  /// The root is a container's own read-only directory, so only what is mounted in it is the host's.
  bool has_only_mounts = false;
  std::vector<std::string> addresses;  ///< What the user and the kubelet say that the node's own are.

  std::vector<Setting> settings;
  std::vector<std::string> warnings;
  /// The configs that discovery could not read, if it was needed.
  std::vector<std::pair<HostPath, std::string>> unreadable;

  /// Fails if the directories may be wrong because of those. For commands that act without a record.
  [[nodiscard]] Result<> check_discovery() const;

  [[nodiscard]] static Result<Node> open(const NodeFlags& flags);

  /// A directory as a base: as given, and resolved as of now.
  [[nodiscard]] Result<Place> locate(const HostPath& dir) const;

  /// Adds the likely cause of a refusal: SELinux, or a directory that the runtime does not use.
  [[nodiscard]] Error explain(Error error) const;
};

}  // namespace hosthook
