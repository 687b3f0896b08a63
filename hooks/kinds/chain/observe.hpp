#pragma once

#include <set>
#include <vector>

#include "host/root.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// Every path that bears on whether these entries' plugins can run: their names in each bin dir, and where
/// the symlinks there lead, now or once `wanted` is placed.
[[nodiscard]] std::set<HostPath> paths_of_plugins(const Root& root, const std::vector<Place>& bin_dirs,
                                                  const std::vector<ChainEntry>& entries,
                                                  const Wanted& wanted);

}  // namespace hosthook
