#include "base/yaml_text.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

namespace hosthook {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// True for a word, a path or a flag that no parser could take for anything but text.
bool needs_no_quotes(std::string_view text) {
  constexpr std::array kKeywords{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  if (std::ranges::any_of(kKeywords, [&](const char* word) { return boost::iequals(text, word); }))
    return false;
  if (text.starts_with("--")) text.remove_prefix(2);
  const auto is_harmless = [](char c) {
    return is_letter(c) || std::string_view{"0123456789-_./=,:"}.find(c) != std::string_view::npos;
  };
  return !text.empty() && (is_letter(text.front()) || text.front() == '/') && text.back() != ':' &&
         std::ranges::all_of(text, is_harmless);
}

std::string block_text(const std::string& text) { return needs_no_quotes(text) ? text : flow_yaml(text); }

bool takes_lines(const Json& value) { return value.is_structured() && !value.empty(); }

/// The margin of the first line is there already, so that a value can follow a dash.
void append_block(const Json& value, std::size_t margin, std::string& output) {
  if (!takes_lines(value)) {
    output += value.is_string() ? block_text(value.get<std::string>()) : flow_yaml(value);
    return;
  }
  const std::string next_line = '\n' + std::string(margin, ' ');
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) output += next_line;
    if (value.is_array()) {
      output += "- ";
    } else {
      output += block_text(item.key()) + ':' + (takes_lines(*item) ? next_line + "  " : " ");
    }
    append_block(*item, margin + 2, output);
  }
}

/// A plain scalar stays plain, since only its reader knows its type. One that needs quotes here is a string.
std::string plain_in_flow(const std::string& text) {
  const bool safe =
      text.find_first_of(",[]{}?\n") == std::string::npos && !text.starts_with(':') && text != "-";
  return safe ? text : flow_yaml(text);
}

}  // namespace

std::string block_yaml(const Json& value, std::size_t margin) {
  std::string output(margin, ' ');
  append_block(value, margin, output);
  return output;
}

std::string flow_yaml(const Json& value) {
  std::string text = dump_json(value);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x7f; })) return text;
  // YAML takes these for line ends or forbids them, unless they are escaped.
  const auto escape = [&](const std::string& character) {
    const std::string escaped = Json(character).dump(-1, ' ', true);
    boost::replace_all(text, character, escaped.substr(1, escaped.size() - 2));
  };
  for (const char* character : {"\x7f", "\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff"}) escape(character);
  for (int control = 0x80; control < 0xa0; ++control) escape({'\xc2', static_cast<char>(control)});
  return text;
}

std::string without_aliases(const Yaml& written) {
  const Yaml& value = written.resolved();
  if (value.type == Yaml::Type::Null) return "null";
  if (value.type == Yaml::Type::Scalar) {
    if (!value.quoted) return plain_in_flow(value.text);
    return (value.tag.empty() ? "" : "!<" + value.tag + "> ") + flow_yaml(value.text);
  }
  const bool is_map = value.type == Yaml::Type::Map;
  std::string line;
  for (const Yaml& item : value.items) {
    if (&item != &value.items.front()) line += ", ";
    if (is_map)
      line += (item.unusual_key ? without_aliases(*item.unusual_key) : plain_in_flow(item.key)) + ": ";
    line += without_aliases(item);
  }
  return is_map ? '{' + line + '}' : '[' + line + ']';
}

}  // namespace hosthook
