#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/session.hpp"
#include "cluster/worker_arguments.hpp"

namespace hosthook::cluster {

/// The kubelet expands `$(NAME)` in a container's arguments and variables, and reads `$$` as `$`.
[[nodiscard]] std::string escape_for_kubelet(const std::string& text);
[[nodiscard]] std::string unescape_as_kubelet(const std::string& text);

/// Refuses settings that no worker could run with.
[[nodiscard]] Result<> check_settings(const WorkerSettings& settings);

/// Whether a worker can change this host path.
[[nodiscard]] bool is_mounted(const WorkerSettings& settings, const HostPath& path);

/// Adds the flags that give another cluster command the same workers.
[[nodiscard]] std::vector<std::string> with_settings(std::vector<std::string> words,
                                                     const WorkerSettings& settings);

/// The spec of a pod that runs a task on one node, whatever its taints and whether or not its CNI works.
/// It has no API credentials, is not privileged, and mounts only the directories that it is given.
[[nodiscard]] Json worker_spec(const WorkerSettings& settings, const Task& task, const NodeInfo& node);

/// What the pod of an uninstall cleans, read from its spec. Empty if that cannot be told.
[[nodiscard]] std::optional<UninstallScope> scope_of_worker(const Json& pod);

}  // namespace hosthook::cluster
