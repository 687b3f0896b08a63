#include "recipe/recipe.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "recipe/built_in.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kApiVersion = "hosthook/v1";

std::vector<std::string_view> recipe_keys() {
  std::vector<std::string_view> keys{"apiVersion", "leaves", "name", "needs", "writers", ChainKind::kIntoKey};
  Kinds::each([&]<class K>(K) {
    if (!K::kRecipeKey.empty()) keys.push_back(K::kRecipeKey);
  });
  std::ranges::sort(keys);
  return keys;
}

Result<AgentNeed> parse_need(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(entry, "a need", {"socket", "file", "port", "plugin"}));
  const Prerequisite needed = TRY(prerequisite_of(entry, "a need", variables));
  return AgentNeed{needed, TRY(names_at(entry, "plugin"))};
}

Result<std::string> parse_sentence(const Yaml& entry, const Variables& /*variables*/) {
  if (entry.type != Yaml::Type::Scalar || entry.text.empty())
    return error_at(entry.line, "an item of 'leaves' must be a sentence",
                    "put it in quotes if it has a colon");
  TRY(expect_utf8(entry));
  return entry.text;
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
  if (const Yaml* into = top.find(ChainKind::kIntoKey)) TRY(ChainKind::parse_into(*into, recipe));
  if (const Yaml* writers = top.find("writers")) {
    TRY(expect_map(*writers, "writers", {"daemonSets", "processes"}));
    recipe.writers.daemon_sets = TRY(names_at(*writers, "daemonSets"));
    recipe.writers.processes = TRY(names_at(*writers, "processes"));
  }
  if (const Yaml* needs = top.find("needs"))
    TRY(parse_list(*needs, variables, parse_need, &AgentNeed::name, recipe.needs));
  if (const Yaml* leaves = top.find("leaves"))
    TRY(parse_list(*leaves, variables, parse_sentence, std::identity{}, recipe.leaves));
  return recipe;
}

}  // namespace

bool WriterNames::names_daemon_set(const std::string& name) const {
  return std::ranges::any_of(daemon_sets,
                             [&](const std::string& each) { return ('-' + name).ends_with('-' + each); });
}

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
  recipe->built_in =
      std::ranges::any_of(built_in_texts(), [&](const auto& each) { return each.second == text; });
  return recipe;
}

}  // namespace hosthook
