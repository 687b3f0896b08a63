#pragma once

#include <string>
#include <vector>

#include "cluster/commands.hpp"

namespace hosthook::inject {

/// The directories that a recipe needs, besides those that are mounted anyway.
struct RecipeMounts {
  std::vector<HostPath> writable;
  std::vector<HostPath> read_only;
  bool sysctls = false;
};

/// As in the chart's _mounts.tpl, which has only the recipe's text to go by. A built-in recipe's name has
/// none.
[[nodiscard]] RecipeMounts mounts_for(const std::string& recipe, cluster::WorkerSettings mounted);

}  // namespace hosthook::inject
