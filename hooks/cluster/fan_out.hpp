#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cluster/target.hpp"
#include "cluster/worker.hpp"

namespace hosthook::cluster {

inline constexpr const char* kUnreachable = "its kubelet does not report to the cluster";

/// Whether a node's worker may start.
struct Readiness {
  bool ready = false;
  std::string leave_because;  ///< If set, it never may, and the node stays unknown.
};

struct FanOut {
  std::string name;  ///< Of the installation, if the command has one.
  WorkerSettings worker;
  std::vector<Owner> owners;
  /// Called until it has an answer, before a node's worker starts.
  std::function<Result<Readiness>(const NodeInfo&)> make_ready;
  std::function<Task(const NodeInfo&)> task_for;
  /// Called until it returns true, once a node's worker has done its task. It may change the node's row.
  std::function<bool(NodeRow&)> follow_up;
  /// Once this is true, no further node is started.
  std::function<bool()> must_stop;
  /// Called all along. A failure ends the run at once.
  std::function<Result<>()> watch_over;
  /// One node goes first, alone, and failures stop the run. For commands that change nodes.
  bool canary_first = false;
  /// It goes on after a signal to stop, since it undoes a harm.
  bool despite_signals = false;
  /// Time to leave for what the caller does afterwards, and more for each node that has not finished.
  Duration reserve{};
  Duration reserve_per_node{};
};

/// How many nodes go at once, unless the user says: enough for any cluster to take about ten rounds.
[[nodiscard]] std::size_t nodes_at_once(const Options& options, std::size_t nodes);

/// For a command that gives every node the same task.
[[nodiscard]] FanOut same_on_each_node(const WorkerSettings& worker, const Task& task,
                                       const std::string& name = {});

/// Runs a worker on each node, a bounded number at once, and gives each node a row in `rows`, also when it
/// fails. Nodes that could not be reached, or not in time, are `Unknown`.
[[nodiscard]] Result<> fan_out(Session& session, const FanOut& work, const std::vector<NodeInfo>& nodes,
                               std::vector<NodeRow>& rows);

/// Checks that we may run workers, and finds what they are made of.
[[nodiscard]] Result<WorkerSettings> prepare_workers(Session& session, const Search& search);

/// Has the report say how to put back what any node has set aside.
void advise_on_restoring(const Session& session, const WorkerSettings& worker, Report& report);

/// A worker as a whole Pod. They are bare Pods, which the API server takes far faster than the Job
/// controller would make them.
[[nodiscard]] Json worker_pod(const Session& session, const FanOut& work, const NodeInfo& node);

}  // namespace hosthook::cluster
