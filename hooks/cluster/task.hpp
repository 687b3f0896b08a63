#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "node/live_pods.hpp"

/// What a worker is asked to do on its node. Each task is a node command, and `worker_arguments` spells it.
namespace hosthook::cluster {

struct UninstallTask {
  static constexpr const char* kCommand = "uninstall";

  std::string name;
  /// The text of a recipe to adopt, or empty. It travels in the pod, so that nothing else has to outlive the
  /// release.
  std::string recipe;
  bool no_adopt = false;  ///< Also leave what the installer adopted.
  /// Where the installation's writers run, even if none was met on this node.
  std::string writer_namespace;
  std::vector<std::string> stopped_writers;  ///< The uids of their pods.
  std::string installed_before;              ///< An installation that is newer than this time stays.
  std::string changed_before;  ///< For a deferred Job: adopt nothing if a file is newer than this.
  std::string set_aside_id;
  std::optional<LivePods> live_pods;
  bool dry_run = false;

  [[nodiscard]] bool changes_node() const { return !dry_run; }
};

struct StatusTask {
  static constexpr const char* kCommand = "status";

  std::string name;  ///< Empty for every installation.

  [[nodiscard]] static bool changes_node() { return false; }
};

struct DoctorTask {
  static constexpr const char* kCommand = "doctor";

  bool fix = false;
  bool dry_run = false;
  std::vector<std::string> only;
  std::string set_aside_id;
  std::vector<std::string> departed;  ///< The products that are known to have left the node.

  [[nodiscard]] bool changes_node() const { return fix; }
};

struct RestoreTask {
  static constexpr const char* kCommand = "restore";

  std::string id;  ///< Empty to list what is set aside.
  bool discard = false;
  bool dry_run = false;

  [[nodiscard]] bool changes_node() const { return !id.empty(); }
};

struct SnapshotTask {
  static constexpr const char* kCommand = "snapshot";

  std::vector<std::string> paths;
  // Where an earlier snapshot looked, or empty. The user's own flags outweigh these.
  std::string bin_dir;
  std::string net_dir;
  std::string kubelet_dir;

  [[nodiscard]] static bool changes_node() { return false; }
};

using Task = std::variant<UninstallTask, StatusTask, DoctorTask, RestoreTask, SnapshotTask>;

/// The name of its command, which is also the role in its worker's labels.
[[nodiscard]] inline const char* command_of(const Task& task) {
  return std::visit([](const auto& each) { return each.kCommand; }, task);
}

/// If not, its worker gets read-only mounts. The dry run of a repair or a restore counts as a change, so that
/// it tries the same mounts and privileges as the real run.
[[nodiscard]] inline bool changes_node(const Task& task) {
  return std::visit([](const auto& each) { return each.changes_node(); }, task);
}

}  // namespace hosthook::cluster
