#pragma once

#include <vector>

#include "cluster/fan_out.hpp"
#include "cluster/probe.hpp"

namespace hosthook::cluster {

/// The second half of `cluster doctor --fix`. The report has a row for each of `nodes`, with its findings and
/// its probe. This repairs the nodes that need it, one of them first, and probes each again. A repair that
/// makes a node worse is undone, and stops the run.
[[nodiscard]] Result<> repair_nodes(Session& session, const WorkerSettings& worker, const DoctorTask& task,
                                    const std::vector<NodeInfo>& nodes, Probes& probes, Report& report);

}  // namespace hosthook::cluster
