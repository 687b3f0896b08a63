#include "inject/values.hpp"

#include <algorithm>

#include <boost/algorithm/string/erase.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/yaml.hpp"
#include "inject/limits.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::inject {
namespace {

constexpr const char* kDefaults =
#include "values.yaml.inc"
    ;
constexpr const char* kSchema =
#include "values.schema.json.inc"
    ;

/// What a value should be, if it is not. Patterns are left to the checks on names and directories.
std::string mismatch(const Json& value, const Json& schema) {
  if (schema.contains("enum")) {
    const Json& choices = schema["enum"];
    return std::ranges::count(choices, value) != 0 ? "" : "one of " + dump_json(choices);
  }
  const Json types = schema.contains("$ref") ? Json("string") : json_at(schema, "type");
  const Json type = value.is_number_integer() ? "integer" : value.type_name();
  if (!types.is_null() && std::ranges::count(types, type) == 0) return "of the type " + dump_json(types);
  if (schema.contains("minimum") && (value < schema["minimum"] || value > INT32_MAX))
    return fmt::format("from {} to {}", dump_json(schema["minimum"]), INT32_MAX);
  if (schema.contains("minLength") && value.is_string() && value.get<std::string>().empty())
    return "filled in";
  for (const Json& key : json_at(schema, "required")) {
    if (json_at(value, key.get<std::string>()).is_null()) return "a map with " + dump_json(key);
  }
  return {};
}

Result<> check(const Yaml& value, const Json& schema, const std::string& name) {
  if (const std::string wanted = mismatch(yaml_to_json(value), schema); !wanted.empty())
    return error_at(value.line, fmt::format("{} must be {}", name.empty() ? "it" : name, wanted));
  for (const Yaml& item : value.items) {
    if (value.type == Yaml::Type::List) {
      TRY(check(item, json_at(schema, "items"), "each of " + name));
      continue;
    }
    if (!schema.contains("properties")) break;
    const std::string member = name.empty() ? item.key : name + '.' + item.key;
    if (member == "recipe")
      return error_at(item.line, "the recipe is not a value here", "give it with --recipe");
    if (member == "installer.envFromValues" && !item.items.empty())
      return error_at(item.line, "inject does not see the chart's values",
                      "set the variable in installer.env");
    if (!schema["properties"].contains(item.key))
      return error_at(item.line, fmt::format("'{}' is not a value of the hosthook chart", member),
                      "its values.yaml lists them");
    if (item.type != Yaml::Type::Null) TRY(check(item, schema["properties"][item.key], member));
  }
  return {};
}

/// A null keeps the default.
void merge(Json& values, const Json& given) {
  for (const auto& [key, value] : given.items()) {
    if (value.is_object() && values[key].is_object()) {
      merge(values[key], value);
    } else if (!value.is_null()) {
      values[key] = value;
    }
  }
}

Result<Json> read_file(const std::string& text) {
  const Yaml given = TRY(parse_yaml(text, limits::kConfigBytes));
  if (given.type == Yaml::Type::Null) return Json::object();
  TRY(check(given, Json::parse(kSchema), {}));
  return yaml_to_json(given);
}

/// A built-in recipe travels as its name, and any other as its text.
Result<std::string> recipe_value(const Source& recipe) {
  if (built_in_texts().contains(recipe.origin)) return recipe.origin;
  if (!is_utf8(recipe.text) || recipe.text.find('\0') != std::string::npos)
    return recipe_error(recipe.origin, {.cause = "it is not UTF-8", .remedy = "save it as that"});
  if (recipe.text.size() > limits::kRecipeInPodBytes) {
    return recipe_error(recipe.origin,
                        {.cause = fmt::format("it is larger than the {} bytes that fit in a pod's variable",
                                              limits::kRecipeInPodBytes),
                         .remedy = "ship large files in the image, and use 'from'"});
  }
  return boost::erase_all_copy(recipe.text.substr(recipe.text.starts_with("\ufeff") ? 3 : 0), "\r");
}

/// The chart joins the two with a colon, so a digest splits in the same way.
Json image_value(const std::string& image) {
  const std::size_t colon = image.find_last_of(":/");
  if (colon == std::string::npos || image[colon] == '/') return {{"repository", image}};
  return {{"repository", image.substr(0, colon)}, {"tag", image.substr(colon + 1)}};
}

}  // namespace

Result<Json> values_for(const Request& request) {
  Json values = yaml_to_json(parse_yaml(kDefaults, limits::kConfigBytes).value());
  values["adopt"] = true;
  auto given = read_file(request.values.text);
  if (!given) {
    given.error().what = "cannot use the values in " + request.values.origin;
    return given;
  }
  merge(values, *given);

  values["recipe"] = TRY(recipe_value(request.recipe));
  if (request.no_adopt) values["adopt"] = false;
  if (!request.name.empty()) values["name"] = request.name;
  if (!request.image.empty()) merge(values["image"], image_value(request.image));
  if (!request.bin_dir.empty()) values["hostCNIBinDir"] = request.bin_dir;
  if (!request.net_dir.empty()) values["hostCNINetDir"] = request.net_dir;
  for (const std::string& path : request.host_paths) values["extraHostPaths"].push_back(path);
  return values;
}

}  // namespace hosthook::inject
