#pragma once

#include <optional>
#include <vector>

#include "node/node.hpp"
#include "recipe/recipe.hpp"

namespace hosthook {

/// Empty if this run may not touch the network (rule 12).
[[nodiscard]] std::optional<net::Network> observe_network(const Node& node,
                                                          const std::vector<NetworkClaim>& claims);

/// Reads what the installation's configs have made for pods. Tells whether a bridge may go.
[[nodiscard]] bool observe_pod_networks(Surveyor& surveyor);

/// Refuses a recipe that names something the node depends on.
[[nodiscard]] Result<> check_lifelines(const Node& node, const Recipe& recipe);

}  // namespace hosthook
