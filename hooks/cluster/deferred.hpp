#pragma once

#include <string>
#include <vector>

#include "cluster/worker.hpp"

namespace hosthook::cluster {

/// Leaves a Job that runs the errand when the node can, and then removes itself. It depends on nothing of
/// the release: it has no owner, the default ServiceAccount, and its own copies of the pull secrets.
[[nodiscard]] Result<Owner> defer(Session& session, const std::string& name, WorkerSettings settings,
                                  const Errand& errand, const NodeInfo& node);

}  // namespace hosthook::cluster
