#include "recipe/built_in.hpp"

#include <algorithm>

namespace hosthook {

const std::map<std::string, std::string_view>& built_in_texts() {
  static const std::map<std::string, std::string_view> texts{
#include "recipes.inc"
  };
  return texts;
}

std::vector<Recipe> built_in_recipes(const Variables& variables) {
  std::vector<Recipe> recipes;
  for (const auto& [name, text] : built_in_texts())
    recipes.push_back(parse_recipe(std::string{text}, name, variables).value());
  return recipes;
}

bool is_shared_process_name(const std::vector<Recipe>& built_ins, const std::string& name) {
  const auto has_it = [&](const Recipe& each) { return each.writers.running_among({name}).has_value(); };
  return std::ranges::count_if(built_ins, has_it) > 1;
}

Result<std::string> recipe_to_adopt(const std::string& name, const std::string& given) {
  if (!given.empty()) return given;
  return built_in_texts().contains(name) ? Result<std::string>{name} : no_built_in_recipe(name);
}

Failure no_built_in_recipe(const std::string& name) {
  return fail(
      Errc::BadInput, "cannot find the recipe " + name, "there is no built-in recipe of that name",
      "hosthook recipes lists them; for another product, describe its files and give that with --recipe");
}

}  // namespace hosthook
