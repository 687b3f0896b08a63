#pragma once

#include <vector>

#include "net/network.hpp"
#include "plan/draft.hpp"

/// A pod network leaves whole: the bridge that a departing config used goes once it is empty, with its leases
/// and cached results (rule 12).
namespace hosthook {

/// For an install. Records the networks of the configs that it writes, and which bridges were there first.
void record_pod_networks(FinalDraft& draft);

/// For an uninstall that adopts. No bridge counts as having been there first.
void adopt_bridges(Manifest& mine);

/// For an uninstall. `parts` has what the claims name, and gains each bridge that goes, and loses each that
/// stays. Tells whether a claim has to be kept for one of those.
[[nodiscard]] bool release_pod_networks(FinalDraft& draft, const net::Network& network,
                                        std::vector<const net::Part*>& parts);

/// For an uninstall that cannot see the network. The record is kept only if `is_held`, or if an earlier run
/// had to hold a bridge.
void pass_over_pod_networks(FinalDraft& draft, bool is_held);

}  // namespace hosthook
