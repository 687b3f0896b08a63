#pragma once

#include <set>
#include <string>
#include <vector>

#include "janitor/janitor.hpp"
#include "janitor/memory.hpp"

namespace hosthook::janitor {

/// What one try at some of a sighting's nodes came to.
struct Attempt {
  Report report;               ///< It has a row for each node where there was something to do or to decide.
  std::set<std::string> done;  ///< The nodes that are no longer the janitor's business.
};

/// The watches have shown that the DaemonSet has left these nodes. This asks the API server again, directly,
/// and has the coordinator clean those for which that is still beyond doubt.
[[nodiscard]] Attempt try_to_clean(const cluster::Options& options, const Request& request,
                                   const std::vector<cluster::Owner>& owners, const Sighting& sighting,
                                   const std::set<std::string>& nodes, const std::string& set_aside_id);

}  // namespace hosthook::janitor
