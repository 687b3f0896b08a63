#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/network_claim.hpp"
#include "cluster/session.hpp"

/// What a product leaves on the Node object: conditions and annotations.
namespace hosthook::cluster {

/// Takes the claimed ones off each node that is clean. They stay on a node that the DaemonSet does not select
/// and that had nothing of the add-on, since they are then another installation's. A node where that fails
/// needs attention. Where RBAC forbids it, as that of an older chart does, the annotations stay with a
/// warning.
void drop_node_marks(Session& session, const std::vector<NetworkClaim>& marks,
                     const std::set<std::string>& unselected, Report& report);

}  // namespace hosthook::cluster
