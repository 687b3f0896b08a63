#pragma once

#include <functional>
#include <string>

#include "recipe/recipe.hpp"

/// Recipes with less in them, for a reader that cannot use all of one.
namespace hosthook {

/// A recipe's text as a worker of any release can read it: without the keys that 0.1.0 did not know, which no
/// worker needs. Every other line keeps its number. A text whose keys cannot be cut out line by line, as one
/// in JSON, is returned as it is.
[[nodiscard]] std::string text_for_workers(const std::string& text);

/// A built-in recipe may gain an absolute path that the pods of today's charts do not mount, and those have
/// to keep working. So this moves each such path whose directory is not writable to the recipe's `leaves`,
/// and returns `text` without it. It does nothing to a user's own recipe.
std::string leave_unmounted(Recipe& recipe, const std::function<bool(const HostPath& dir)>& is_writable,
                            const std::string& text = {});

}  // namespace hosthook
