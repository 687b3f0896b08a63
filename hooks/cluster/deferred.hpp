#pragma once

#include <string>
#include <vector>

#include "cluster/worker.hpp"

namespace hosthook::cluster {

/// Leaves a Job that runs the task when the node can, and then removes itself. It depends on nothing of
/// the release: it has no owner, the default ServiceAccount, and its own copies of the pull secrets.
[[nodiscard]] Result<Owner> defer(Session& session, WorkerSettings settings, const UninstallTask& task,
                                  const NodeInfo& node);

/// Deletes the Jobs that earlier runs left for the nodes that this run has cleaned, or has given one of
/// `new_jobs`. It spares a Job with another scope. A Job that stays does no harm, and an older chart's Role
/// does not allow this, so a failure is only logged.
void drop_earlier_jobs(Session& session, const UninstallScope& scope, const std::vector<NodeRow>& rows,
                       const std::vector<Owner>& new_jobs);

}  // namespace hosthook::cluster
