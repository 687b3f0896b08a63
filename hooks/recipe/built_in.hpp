#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "recipe/recipe.hpp"

namespace hosthook {

/// The text of each file in manifests/recipes/, by name.
[[nodiscard]] const std::map<std::string, std::string_view>& built_in_texts();

/// All of them, for a node with these directories.
[[nodiscard]] std::vector<Recipe> built_in_recipes(const Variables& variables);

/// True if more than one of them has a process of this name, which so does not tell whose it is.
[[nodiscard]] bool is_shared_process_name(const std::vector<Recipe>& built_ins, const std::string& name);

/// What `uninstall NAME --adopt` goes by: the given recipe, or else the built-in one of that name.
[[nodiscard]] Result<std::string> recipe_to_adopt(const std::string& name, const std::string& given);

[[nodiscard]] Failure no_built_in_recipe(const std::string& name);

}  // namespace hosthook
