#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cluster/commands.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::cluster {

/// A recipe's paths as such workers will see them, read away from any node.
[[nodiscard]] Result<Recipe> recipe_for(const WorkerSettings& worker, const std::string& text,
                                        const std::string& origin);

/// The recipe that a pod's variable holds: its text, or a built-in one's name. One that cannot be read here
/// comes out empty.
[[nodiscard]] Recipe recipe_in_pod(const std::string& text_or_name);

/// The `writers` of each built-in recipe, by its name.
[[nodiscard]] const std::map<std::string, WriterNames>& built_in_writers();

/// What such workers are to adopt.
struct Adoption {
  std::string text;  ///< A worker of any release can read it.
  std::vector<std::string> leaves;
};
[[nodiscard]] Adoption adoption_for(const std::string& text, const WorkerSettings& worker);

/// The paths of a recipe that such workers cannot change.
[[nodiscard]] std::vector<RecipePath> unmounted_paths(const Recipe& recipe, const WorkerSettings& worker);

/// Has the workers mount the deepest of a product's own volumes that holds each of those.
void mount_from(const std::set<HostPath>& volumes, const Recipe& recipe, WorkerSettings& worker);

/// Refuses any that is left, since a worker would find nothing there and call the node clean. The absolute
/// paths of a built-in recipe are not refused, since its `leaves` will name them. Nor are optional
/// files, which a worker reports as unknown.
[[nodiscard]] Result<> check_mounts(Recipe recipe, const WorkerSettings& worker);

}  // namespace hosthook::cluster
