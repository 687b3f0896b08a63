#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/root.hpp"
#include "manifest/state_layout.hpp"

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
};

/// A host, and where things are on it.
struct Node {
  Root root;
  NodeDirs dirs;
  /// Whether the runtime may call a pod's cached config on DEL (rule 7). CRI-O does and containerd does
  /// not, so this is false only if the runtime is known to be containerd.
  bool replays_cache = true;

  [[nodiscard]] static Result<Node> open(const NodeFlags& flags);

  /// A directory as a base: as given, and resolved as of now.
  [[nodiscard]] Result<Place> locate(const HostPath& dir) const;

  /// How the names of our temp files begin. It depends on `STATE`, so whoever holds that lock knows that
  /// any such file is left over. No temp name ends as a config's does (rule 2).
  [[nodiscard]] std::string temp_prefix() const;

  /// Adds SELinux as the likely cause of a refusal, where it is enforcing.
  [[nodiscard]] Error explain(Error error) const;
};

}  // namespace hosthook
