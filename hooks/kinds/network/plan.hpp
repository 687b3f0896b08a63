#pragma once

#include <vector>

#include "net/network.hpp"
#include "plan/draft.hpp"

namespace hosthook {

/// Takes out of `parts` what any installation but `leaving` records.
void spare_recorded(const net::Network& network, const Ledger& ledger, const std::string& leaving,
                    std::vector<const net::Part*>& parts, std::vector<Line>& lines);
/// Plans the removal of these parts, less those that must stay, and says what becomes of each.
[[nodiscard]] Stage tear_down(const std::vector<const net::Part*>& parts, std::vector<Line>& lines);
/// A line for each kind that could not be listed.
[[nodiscard]] std::vector<Line> unknown_parts(const net::Network& network);

inline constexpr const char* kNetworkOutOfSight =
    "links, routes and firewall rules were not looked at; to remove them, run the command on the node "
    "itself, or with --host-network";

}  // namespace hosthook
