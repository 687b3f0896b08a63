#pragma once

#include <string>
#include <vector>

#include "cluster/worker.hpp"

namespace hosthook::cluster {

/// Leaves a Job that runs the errand when the node can, and then removes itself. It depends on nothing of
/// the release: it has no owner, the default ServiceAccount, and its own copies of the pull secrets.
[[nodiscard]] Result<Owner> defer(Session& session, const std::string& name, WorkerSettings settings,
                                  const Errand& errand, const NodeInfo& node);

/// Deletes the Jobs that earlier runs left for the nodes that this one has cleaned, or given one of `ours`.
/// It spares one whose work is not that of the pod spec `worker`. A Job that stays does no harm, and an older
/// chart's Role does not allow this, so a failure is only logged.
void drop_earlier_jobs(Session& session, const std::string& name, const std::vector<NodeRow>& rows,
                       const std::vector<Owner>& ours, const Json& worker);

}  // namespace hosthook::cluster
