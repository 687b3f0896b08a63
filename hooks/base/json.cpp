#include "base/json.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"

namespace hosthook {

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

bool is_well_formed_json(std::string_view text) {
  // Neither the value of an escape nor the length of a number bears on the form, so both are made harmless.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\\u") && rest.size() >= 6 &&
        rest.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos) {
      plain += 'x';
      at += 5;
    } else if (rest.starts_with("\\\\")) {
      plain += 'x';
      ++at;
    } else if (static_cast<unsigned char>(rest.front()) >= 0x80) {
      plain += 'x';
    } else if (at < 2 || !std::ranges::all_of(text.substr(at - 2, 3), is_digit)) {
      plain += rest.front();
    }
  }
  return plain.find('\0') == std::string::npos && Json::accept(plain);
}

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
