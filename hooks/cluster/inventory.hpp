#pragma once

#include <vector>

#include "cluster/session.hpp"

namespace hosthook::cluster {

/// Flags each installation in the report's rows that a pod made, if its DaemonSet is gone or no longer
/// selects that node, and says how to clean it. The rows are those of `nodes`. What cannot be read becomes a
/// warning.
void flag_abandoned(Session& session, const std::vector<NodeInfo>& nodes, const WorkerSettings& worker,
                    Report& report);

}  // namespace hosthook::cluster
