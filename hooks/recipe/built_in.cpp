#include "recipe/built_in.hpp"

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
