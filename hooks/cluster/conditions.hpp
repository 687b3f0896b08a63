#pragma once

#include <vector>

#include "base/network_claim.hpp"
#include "cluster/session.hpp"

namespace hosthook::cluster {

/// Takes the claimed conditions off each node that is clean. A node where that fails needs attention.
void drop_conditions(Session& session, const std::vector<NetworkClaim>& conditions,
                     std::vector<NodeRow>& rows);

}  // namespace hosthook::cluster
