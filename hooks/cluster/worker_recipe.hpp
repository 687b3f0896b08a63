#pragma once

#include <string>
#include <vector>

#include "cluster/commands.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::cluster {

/// A recipe's paths as such workers will see them, read away from any node.
[[nodiscard]] Result<Recipe> recipe_for(const WorkerSettings& worker, const std::string& text,
                                        const std::string& origin);

/// Those that such workers cannot change.
[[nodiscard]] std::vector<RecipePath> unmounted_paths(const Recipe& recipe, const WorkerSettings& worker);

/// Refuses any, since a worker would find nothing there and call the node clean.
[[nodiscard]] Result<> check_mounts(const Recipe& recipe, const WorkerSettings& worker);

}  // namespace hosthook::cluster
