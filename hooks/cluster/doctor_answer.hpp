#pragma once

#include <vector>

#include "cluster/session.hpp"
#include "cluster/task.hpp"

namespace hosthook::cluster {

/// What the nodes' findings and probes mean for the cluster's pods. Where the two disagree, the probe is
/// right.
[[nodiscard]] Answer answer_for(Session& session, const WorkerSettings& worker, const DoctorTask& task,
                                const std::vector<NodeRow>& rows);

}  // namespace hosthook::cluster
