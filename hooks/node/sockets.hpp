#pragma once

#include <map>
#include <vector>

#include "kinds/sockets/sockets.hpp"
#include "node/node.hpp"

namespace hosthook {

/// Probes the sockets that match the patterns; a dead one has refused twice. It follows no symlink, crosses
/// no mount, and passes over the kubelet's own socket and the directories that hold volumes.
[[nodiscard]] std::map<HostPath, SeenSocket> probe_sockets(const Node& node,
                                                           const std::vector<Place>& patterns);

}  // namespace hosthook
