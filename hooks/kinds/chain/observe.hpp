#pragma once

#include <set>
#include <vector>

#include "host/root.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// Every path that bears on whether the plugins that `wanted` calls, and any further `plugins`, can run:
/// their names in each bin dir, and where the symlinks there lead, now or once `wanted` is placed.
[[nodiscard]] std::set<HostPath> paths_of_plugins(const Root& root, const std::vector<Place>& bin_dirs,
                                                  const Wanted& wanted, std::set<std::string> plugins = {});

}  // namespace hosthook
