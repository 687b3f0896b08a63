#pragma once

#include <vector>

#include "base/json.hpp"
#include "node/runtime_config.hpp"

/// Where each Kubernetes distribution keeps things. It comes from manifests/layouts.json.
namespace hosthook {

/// A path, or a socket's address as a kubelet takes it.
[[nodiscard]] HostPath path_of_address(std::string_view text);

/// The layouts, each moved to the data directory that its distribution is given on this node. The last one is
/// for a node with no distribution.
[[nodiscard]] std::vector<Json> layouts_on_node(ConfigReader& reader, const std::vector<Process>& processes);

/// What a distribution's own program is running as, besides its control plane.
struct Roles {
  bool kubelet = false;
  std::string agent_of;  ///< A product's name, or empty.
};
[[nodiscard]] Roles running_roles(const Json& layout, const Root& root,
                                  const std::vector<Process>& processes);

/// The programs whose command lines say where things are.
[[nodiscard]] bool is_node_service(const Process& process);

/// Where any runtime or distribution that we know puts its socket.
[[nodiscard]] std::vector<HostPath> known_runtime_sockets();

}  // namespace hosthook
