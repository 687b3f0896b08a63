#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/commands.hpp"
#include "cluster/task.hpp"

/// The one place where a task becomes a worker's arguments, and where they are read back.
///
/// The worker's image may be an older release, and a deferred Job may come from one. So an argument that has
/// been released keeps its spelling.
namespace hosthook::cluster {

/// Where a pod of ours, a chart's installer included, has the host's directories.
inline constexpr const char* kHostRoot = "/host";
/// The variable in which such a pod has its recipe.
inline constexpr const char* kRecipeVariable = "HOSTHOOK_RECIPE";
/// The one that lets it set the sysctls that it has mounted.
inline constexpr const char* kSysctlsVariable = "HOSTHOOK_HOST_SYSCTLS";

/// `runtime` is the one that the node reports, or empty.
[[nodiscard]] std::vector<std::string> worker_arguments(const Task& task, const WorkerSettings& settings,
                                                        const std::string& runtime);

/// The worker's environment. An option that came after 0.1.0 travels here, where an older image ignores it.
[[nodiscard]] std::map<std::string, std::string> worker_variables(const Task& task);

/// What an uninstall cleans, without what differs between nodes and between runs.
struct UninstallScope {
  std::string name;
  std::string recipe;
  bool no_adopt = false;
  std::string writer_namespace;
  std::string bin_dir;
  std::string net_dir;
  std::string kubelet_dir;
  std::string state_dir;
  bool host_network = false;

  [[nodiscard]] static UninstallScope of(const UninstallTask& task, const WorkerSettings& settings);
  friend bool operator==(const UninstallScope&, const UninstallScope&) = default;
};

/// Takes a worker's arguments and the value of its `kRecipeVariable`. The result is empty if the worker does
/// not uninstall, or has an argument that this release does not write.
[[nodiscard]] std::optional<UninstallScope> read_uninstall_scope(const std::vector<std::string>& arguments,
                                                                 const std::string& recipe);

}  // namespace hosthook::cluster
