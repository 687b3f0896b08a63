#pragma once

#include <string>
#include <vector>

#include "cluster/session.hpp"

namespace hosthook::cluster {

/// Where a pod of ours, a chart's installer included, has the host's directories.
inline constexpr const char* kHostRoot = "/host";

/// The kubelet expands `$(NAME)` in a container's arguments and variables, and reads `$$` as `$`.
[[nodiscard]] std::string escape_for_kubelet(const std::string& text);

/// A node command, for a worker to run.
struct Errand {
  std::vector<std::string> arguments;
  std::string
      recipe;  ///< Its text, which travels in the pod so that nothing else has to outlive the release.
  bool read_only = false;
};

/// Refuses settings that no worker could run with.
[[nodiscard]] Result<> check_settings(const WorkerSettings& settings);

/// Whether a worker can change this host path.
[[nodiscard]] bool is_mounted(const WorkerSettings& settings, const HostPath& path);

/// Adds the flags that give another cluster command the same workers.
[[nodiscard]] std::vector<std::string> with_settings(std::vector<std::string> words,
                                                     const WorkerSettings& settings);

/// The spec of a pod that runs an errand on one node, whatever its taints and whether or not its CNI works.
/// It has no API credentials, is not privileged, and mounts only the directories that it is given.
[[nodiscard]] Json worker_spec(const WorkerSettings& settings, const Errand& errand, const NodeInfo& node);

}  // namespace hosthook::cluster
