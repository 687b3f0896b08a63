#include "recipe/reading.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace hosthook {

Result<> expect_map(const Yaml& value, std::string_view what, const std::vector<std::string_view>& keys) {
  const std::string known = fmt::format("the keys of {} are {}", what, fmt::join(keys, ", "));
  if (value.type != Yaml::Type::Map)
    return error_at(value.line, fmt::format("{} must be a map", what), known);
  for (const Yaml& member : value.items) {
    if (std::ranges::find(keys, member.key) == keys.end()) {
      return error_at(member.line, fmt::format("the key '{}' is unknown", member.key), known);
    }
  }
  return {};
}

Result<std::string> text_of(const Yaml& member) {
  if (member.type == Yaml::Type::Scalar) return member.text;
  if (member.type == Yaml::Type::Null)
    return error_at(member.line, fmt::format("'{}' has no value", member.key));
  return error_at(member.line, fmt::format("'{}' must be text", member.key), "put it in quotes, or after |");
}

Result<bool> flag_of(const Yaml& member) {
  const Json value = yaml_to_json(member);
  if (value.is_boolean()) return value.get<bool>();
  return error_at(member.line, fmt::format("'{}' must be true or false", member.key));
}

Result<const Yaml*> required(const Yaml& map, std::string_view key) {
  if (const Yaml* member = map.find(key)) return member;
  return error_at(map.line, fmt::format("'{}' is missing", key));
}

Result<std::string> file_name_of(const Yaml& member) {
  std::string name = TRY(text_of(member));
  if (is_file_name(name) && is_utf8(name)) return name;
  return error_at(member.line, fmt::format("'{}' must be a name, with no /", member.key));
}

Result<RecipePath> path_of(const Yaml& entry, const Variables& variables) {
  const Yaml* member = TRY(required(entry, "path"));
  const std::string text = TRY(text_of(*member));
  return variables.expand_path(text, member->line);
}

Result<Prerequisite> prerequisite_of(const Yaml& map, std::string_view what, const Variables& variables) {
  Prerequisite found;
  int given = 0;
  for (const Yaml& member : map.items) {
    if (member.key == "socket" || member.key == "file") {
      ++given;
      const std::string text = TRY(text_of(member));
      (member.key == "socket" ? found.socket : found.file) =
          TRY(variables.expand_path(text, member.line)).path;
    } else if (member.key == "port") {
      ++given;
      const Json port = yaml_to_json(member);
      if (!port.is_number_integer() || port < 1 || port > UINT16_MAX)
        return error_at(member.line, "'port' must be a number from 1 to 65535");
      port.get_to(found.port);
    }
  }
  if (given == 1) return found;
  return error_at(map.line, fmt::format("{} has exactly one of 'socket', 'file' and 'port'", what));
}

Result<> expect_utf8(const Yaml& value) {
  if (is_utf8(value.key) && is_utf8(value.text)) return {};
  return error_at(value.line, "this text is not UTF-8");
}

Result<std::vector<std::string>> names_at(const Yaml& map, std::string_view key) {
  std::vector<std::string> names;
  const Yaml* member = map.find(key);
  if (member == nullptr) return names;
  for (Yaml item : member->type == Yaml::Type::List ? member->items : std::vector{*member}) {
    item.key = key;
    names.push_back(TRY(file_name_of(item)));
  }
  return names;
}

}  // namespace hosthook
