#pragma once

#include <set>

#include "cluster/session.hpp"
#include "compare/state.hpp"

namespace hosthook::cluster {

/// A node that gives no snapshot is `unknown` in the result. It fails if none gives one.
[[nodiscard]] Result<compare::ClusterState> take_snapshots(Session& session, const std::set<HostPath>& paths,
                                                           Report& report);

/// The same for the nodes of an earlier snapshot, each with the directories that it covered then.
[[nodiscard]] Result<compare::ClusterState> take_snapshots_again(Session& session,
                                                                 const compare::ClusterState& before,
                                                                 Report& report);

}  // namespace hosthook::cluster
