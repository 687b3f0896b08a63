#pragma once

#include <string>

#include "engine/report.hpp"

namespace hosthook {

/// Finds a recipe's mistakes. It reads the recipe and its sources, and nothing of any node.
[[nodiscard]] Report check_recipe(const std::string& source);

}  // namespace hosthook
