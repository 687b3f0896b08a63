#pragma once

#include <vector>

#include "lifecycle/draft.hpp"
#include "net/network.hpp"

namespace hosthook {

/// Empty if this run may not touch the network (rule 12).
[[nodiscard]] std::optional<net::Network> observe_network(const Node& node,
                                                          const std::vector<NetworkClaim>& claims);

/// The built-in products that have a network. One may be part of another, as Flannel is of Canal.
[[nodiscard]] Result<std::vector<NetworkUser>> observe_network_users(const Node& node);

/// Refuses a recipe that names something the node depends on.
[[nodiscard]] Result<> check_lifelines(const std::optional<net::Network>& network, const Recipe& recipe);

/// Takes out of `parts` what any installation but `leaving` records.
void spare_recorded(const net::Network& network, const Ledger& ledger, const std::string& leaving,
                    std::vector<const net::Part*>& parts, std::vector<Line>& lines);
/// Plans the removal of these parts, less those that must stay, and says what becomes of each.
[[nodiscard]] Stage tear_down(const std::vector<const net::Part*>& parts, std::vector<Line>& lines);
/// A line for each kind that could not be listed.
[[nodiscard]] std::vector<Line> unknown_parts(const net::Network& network);

/// Lets go of the network state that the installation recorded, and that `adopted` describes. What cannot be
/// seen from here, or is still in use, stays in the manifest. The configs must be final.
void release_network(Draft& draft, const std::vector<NetworkClaim>& adopted);

inline constexpr const char* kNetworkOutOfSight =
    "links, routes and firewall rules were not looked at; with --root that takes --host-network";

}  // namespace hosthook
