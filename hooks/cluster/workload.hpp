#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/commands.hpp"
#include "cluster/pod_mounts.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::cluster {

/// In our containers, this is `false` if the chart's `cleanup.enabled` is.
inline constexpr const char* kCleanupVariable = "HOSTHOOK_CLEANUP";
inline constexpr const char* kAliasesVariable = "HOSTHOOK_ALIASES";

/// The containers that the chart or `inject` adds to a pod.
struct Installer {
  std::string name;  ///< Of the installation.
  std::vector<std::string> aliases;
  std::string recipe;  ///< Its text, or a built-in one's name.
  bool wants_cleanup = true;
  WorkerSettings settings;  ///< Its `host_paths` are all that the containers can write.
};

/// What a pod does to its node, going by its spec.
struct Workload {
  std::vector<Installer> installers;
  PodMounts mounts;
  std::set<HostPath> host_paths;  ///< Of all its volumes.
  std::string command_words;      ///< Each with a space on both sides.
  bool on_host_network = false;

  [[nodiscard]] static Workload of(const Json& pod_spec);
  /// Null if it has none of that name.
  [[nodiscard]] const Installer* installer_of(const std::string& name) const;
  [[nodiscard]] bool mounts_a_cni_dir() const { return !mounts.bin_dirs.empty() || !mounts.net_dirs.empty(); }
  /// The bin dir and net dir of a product that does not use our installer, where its volumes tell them.
  [[nodiscard]] WorkerSettings likely_directories() const;
  /// Whether it is this product's, if the DaemonSet that it belongs to has this name.
  [[nodiscard]] bool runs(const WriterNames& product, const std::string& daemon_set) const;
};

}  // namespace hosthook::cluster
