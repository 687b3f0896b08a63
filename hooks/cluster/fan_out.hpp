#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cluster/worker.hpp"

namespace hosthook::cluster {

inline constexpr const char* kUnreachable = "its kubelet is not heard from";

struct FanOut {
  std::string name;  ///< Of the installation, if the command has one.
  WorkerSettings worker;
  std::vector<Owner> owners;
  /// Called until it returns true, before a node's worker starts.
  std::function<Result<bool>(const NodeInfo&)> make_ready;
  std::function<Task(const NodeInfo&)> task_for;
  /// One node goes first, alone, and failures stop the run. For commands that change nodes.
  bool canary_first = false;
  /// Time to leave for what the caller does afterwards.
  Duration reserve{};
};

/// Runs a worker on each node, a bounded number at once, and gives each node a row in `rows`, also when it
/// fails. Nodes that could not be reached, or not in time, are `Unknown`.
[[nodiscard]] Result<> fan_out(Session& session, const FanOut& work, const std::vector<NodeInfo>& nodes,
                               std::vector<NodeRow>& rows);

/// A worker as a whole Pod. They are bare Pods, which the API server takes far faster than the Job
/// controller would make them.
[[nodiscard]] Json worker_pod(const Session& session, const FanOut& work, const NodeInfo& node);

}  // namespace hosthook::cluster
