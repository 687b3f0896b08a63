#pragma once

#include <string>
#include <vector>

#include "cluster/roll_call.hpp"
#include "cluster/subject.hpp"
#include "cluster/worker_recipe.hpp"
#include "cluster/writers.hpp"

namespace hosthook::cluster {

/// Takes one installation off nodes, for `cluster uninstall`, `cluster prune` and the janitor. Its caller has
/// decided what goes, from which nodes, and which DaemonSets are deleted for that. Each node gets a row in
/// the report, in the order given.
class Coordinator {
 public:
  Coordinator(Session& session, const Subject& subject, Report& report);

  /// Checks that a worker would be admitted, changing nothing.
  [[nodiscard]] Result<> check_workers(const NodeInfo& node);
  /// Lists the pods of these nodes, so that their workers can tell which cached configs will still be called.
  /// If that fails, the run goes on without.
  const Result<RollCall>& call_roll(const std::vector<NodeInfo>& nodes, bool is_every_node);
  /// Has a read-only worker on each node say what would go.
  [[nodiscard]] Result<> preview(const std::vector<NodeInfo>& nodes);
  /// The same into `rows`, leaving the report alone.
  [[nodiscard]] Result<> look(const std::vector<NodeInfo>& nodes, std::vector<NodeRow>& rows);

  /// Deletes these of the subject's DaemonSets, whose pods are then stopped node by node. The others stay,
  /// and a node where one of those has a pod is left alone.
  [[nodiscard]] Result<> take_over(const std::vector<WriterSet>& to_delete);
  /// The first node goes alone, and a probe pod is tried there unless the options say otherwise.
  [[nodiscard]] Result<> clean_after_canary(const std::vector<NodeInfo>& nodes);
  /// For nodes that the product's pods have left already, so that there is nothing to be careful of.
  [[nodiscard]] Result<> clean_vacated(const std::vector<NodeInfo>& nodes);
  /// Leaves a Job for each node whose row is unknown, and returns those.
  [[nodiscard]] Result<std::vector<Owner>> defer_the_rest(const std::vector<NodeInfo>& nodes);
  /// Deletes the Jobs of earlier runs whose work is done, or has gone to one of `new_jobs`.
  void drop_needless_jobs(const std::vector<Owner>& new_jobs);

  [[nodiscard]] Writers& writers() { return writers_; }

 private:
  [[nodiscard]] UninstallTask task_for(const NodeInfo& node);
  [[nodiscard]] FanOut work();
  [[nodiscard]] Result<> clean(const FanOut& work, const std::vector<NodeInfo>& nodes);
  [[nodiscard]] Result<> check_that_none_returned();
  void report_leaves();
  void warn_if_pods_were_unknown();

  Session* session_;
  const Subject* subject_;
  Report* report_;
  Writers writers_;
  Adoption adoption_;
  Result<RollCall> roll_call_;
  std::string started_ = utc_now();  ///< A writer that we do not know and that came later is a newer one.
  std::string set_aside_id_;
  Deadline next_look_{{}};
};

}  // namespace hosthook::cluster
