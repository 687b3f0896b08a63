#include "base/json.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"

namespace hosthook {
namespace {

bool nests_too_deep(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if ((c == '[' || c == '{') && ++depth > limits::kNesting) return true;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    at = c == '"' ? skip_json_string(text, at) : at + 1;
  }
  return false;
}

}  // namespace

std::size_t skip_json_string(std::string_view text, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

Result<Json> parse_json(std::string_view text) {
  const auto refuse = [](std::string why) { return fail(Errc::BadInput, {}, std::move(why)); };
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return refuse("it is empty");
  if (text.find('\0') != std::string_view::npos) return refuse("it contains NUL bytes");
  if (nests_too_deep(text)) return refuse(fmt::format("it nests deeper than {} levels", limits::kNesting));
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    // The library's own message quotes the input, which may hold a credential.
    const std::string_view before = text.substr(0, error.byte - 1);
    if (before.size() == text.size()) return refuse("its JSON is cut off");
    const bool comment = text[before.size()] == '/' || text[before.size()] == '#';
    return refuse(fmt::format("line {} {}", std::ranges::count(before, '\n') + 1,
                              comment ? "has a comment, which JSON does not allow" : "is not valid JSON"));
  } catch (const Json::out_of_range&) {
    return refuse("a number in it is too large");
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

bool is_utf8(std::string_view text) {
  const Json value = text;
  return dump_json(value) == value.dump(-1, ' ', false, Json::error_handler_t::ignore);
}

const Json& json_at(const Json& object, std::string_view key) {
  static const Json nothing;
  if (key.starts_with('/')) {
    const Json::json_pointer pointer{std::string{key}};
    return object.contains(pointer) ? object[pointer] : nothing;
  }
  const auto member = object.find(std::string{key});
  return member != object.end() ? *member : nothing;
}

std::string string_at(const Json& object, std::string_view key) {
  const Json& value = json_at(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace hosthook
