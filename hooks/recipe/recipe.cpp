#include "recipe/recipe.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kApiVersion = "hosthook/v1";

std::vector<std::string_view> recipe_keys() {
  std::vector<std::string_view> keys{"apiVersion", "name", "writers"};
  Kinds::each([&]<class K>(K) {
    if (!K::kRecipeKey.empty()) keys.push_back(K::kRecipeKey);
  });
  std::ranges::sort(keys);
  return keys;
}

Result<Recipe> compile(const std::string& text, const Variables& variables) {
  const Yaml top = TRY(parse_yaml(text, limits::kRecipeBytes));
  if (top.type == Yaml::Type::Null) return error_at(1, "the recipe is empty");
  TRY(expect_map(top, "a recipe", recipe_keys()));

  const Yaml* version = TRY(required(top, "apiVersion"));
  if (version->text != kApiVersion) {
    return error_at(version->line, fmt::format("this build reads only apiVersion {}", kApiVersion));
  }
  Recipe recipe;
  if (const Yaml* name = top.find("name")) {
    recipe.name = TRY(text_of(*name));
    if (!is_installation_name(recipe.name)) return error_at(name->line, kNameRule);
  }
  TRY(Kinds::try_each([&]<class K>(K) {
    const Yaml* value = top.find(K::kRecipeKey);
    return value != nullptr ? K::parse(*value, variables, recipe) : Result<>{};
  }));
  if (const Yaml* writers = top.find("writers")) {
    TRY(expect_map(*writers, "writers", {"daemonSets", "processes"}));
    recipe.writers.daemon_sets = TRY(names_at(*writers, "daemonSets"));
    recipe.writers.processes = TRY(names_at(*writers, "processes"));
  }
  return recipe;
}

}  // namespace

std::optional<std::string> WriterNames::running_among(const std::set<std::string>& programs) const {
  const auto found = std::ranges::find_first_of(processes, programs);
  return found != processes.end() ? std::optional{*found} : std::nullopt;
}

Failure recipe_error(const std::string& origin, Error error) {
  return fail(Errc::BadInput, fmt::format("cannot use the recipe {}; nothing was changed", origin),
              std::move(error.cause),
              error.remedy.empty() ? "correct the recipe, then run again" : error.remedy);
}

Result<Recipe> parse_recipe(const std::string& text, const std::string& origin, const Variables& variables) {
  auto recipe = compile(text, variables);
  if (!recipe) return recipe_error(origin, recipe.error());
  recipe->origin = origin;
  return recipe;
}

}  // namespace hosthook
