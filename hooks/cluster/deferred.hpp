#pragma once

#include <string>
#include <vector>

#include "cluster/worker.hpp"

namespace hosthook::cluster {

/// Leaves Jobs that run a task when their node can, and then remove themselves. One depends on nothing of the
/// release: it has no owner, the default ServiceAccount, and its own copies of the pull secrets.
class Deferrer {
 public:
  Deferrer(Session& session, WorkerSettings settings) : session_{&session}, settings_{std::move(settings)} {}

  [[nodiscard]] Result<Owner> defer(const UninstallTask& task, const NodeInfo& node);

 private:
  Session* session_;
  WorkerSettings settings_;
  std::optional<bool> gains_containers_;  ///< Whether a webhook adds any to such a pod, once that is known.
};

/// Deletes the Jobs that earlier runs left for the nodes that this run has cleaned, or has given one of
/// `new_jobs`. It spares a Job with another scope. A Job that stays does no harm, and an older chart's Role
/// does not allow this, so a failure is only logged.
void drop_earlier_jobs(Session& session, const UninstallScope& scope, const std::vector<NodeRow>& rows,
                       const std::vector<Owner>& new_jobs);

}  // namespace hosthook::cluster
