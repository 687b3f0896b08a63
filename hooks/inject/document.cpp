#include "inject/document.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/path.hpp"
#include "base/yaml_builder.hpp"
#include "inject/limits.hpp"

namespace hosthook::inject {
namespace {

constexpr std::string_view kByteOrderMark = "\ufeff";

bool is_marker(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) && line.find_first_not_of(" \t\r\n", marker.size()) != marker.size();
}

/// Empty for a line of text.
std::string_view defect_of(std::string_view line) {
  if (std::ranges::all_of(line, [](char c) { return c >= ' ' || c == '\n'; })) return {};
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) return "it is UTF-16, not UTF-8";
  if (line.find('\r') < line.size() - std::min<std::size_t>(line.size(), 2)) return "it ends in CR alone";
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\r' && c != '\n'; };
  if (std::ranges::any_of(line, is_control)) return "it has a control character";
  return is_utf8(line) ? "" : "it is not UTF-8";
}

const Yaml* item_of(const Yaml& list, const std::string& number) {
  std::size_t index = list.items.size();
  std::from_chars(number.data(), number.data() + number.size(), index);
  return index < list.items.size() ? &list.items[index] : nullptr;
}

}  // namespace

Result<std::vector<std::string_view>> split_documents(std::string_view stream) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  const auto cut = [&](std::size_t end) {
    if (end > start) pieces.push_back(stream.substr(start, end - start));
    start = end;
  };
  for (std::size_t at = 0, end = 0; at < stream.size(); at = end) {
    // A byte order mark may come before any document. As a piece of its own it shifts no offset.
    if (stream.substr(at).starts_with(kByteOrderMark)) {
      const std::size_t after = at + kByteOrderMark.size();
      if (at == start || is_marker(stream.substr(after), "---")) {
        cut(at);
        cut(at = after);
      }
    }
    end = std::min(stream.find('\n', at), stream.size() - 1) + 1;
    const std::string_view line = stream.substr(at, end - at);
    if (const std::string_view defect = defect_of(line); !defect.empty())
      return error_at(line_of(stream, line), defect, "save it as UTF-8, with LF or CRLF line ends");
    if (is_marker(line, "---")) cut(at);
    if (is_marker(line, "...")) cut(end);
  }
  cut(stream.size());
  return pieces;
}

Result<Yaml> parse_document(std::string_view stream, std::string_view piece, std::size_t& alias_bytes) {
  YamlBuilder builder{{.nesting = limits::kManifestNesting,
                       .alias_bytes = limits::kAliasBytes,
                       .alias_bytes_spent = alias_bytes,
                       .keys_need_colons = true}};
  // Without a marker after it, yaml-cpp takes a quote that is never closed for a whole one.
  std::istringstream input{fmt::format("{}{}...\n", piece, piece.ends_with('\n') ? "" : "\n")};
  try {
    YAML::Parser parser{input};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int lines_before = line_of(stream, piece) - 1;
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR)
      return error_at(lines_before + builder.last_line, "a quote is never closed");
    const bool ran_out = std::cmp_greater_equal(error.mark.pos, piece.size());
    const int line = lines_before + (ran_out ? builder.last_line : error.mark.line + 1);
    return error_at(line, error.msg + unseen_cause(stream, line));
  }
  alias_bytes = builder.alias_bytes_spent;
  return std::move(builder.document);
}

Result<Yaml> parse_document(std::string_view text) {
  std::size_t alias_bytes = 0;
  return parse_document(text, text, alias_bytes);
}

int line_of(std::string_view stream, std::string_view piece) {
  const auto offset = static_cast<std::size_t>(piece.data() - stream.data());
  return static_cast<int>(std::ranges::count(stream.substr(0, offset), '\n')) + 1;
}

const Yaml& yaml_at(const Yaml& document, std::string_view path) {
  static const Yaml nothing;
  const Yaml* value = &document.resolved();
  for (const std::string& step : split_path(path)) {
    const Yaml* next = value->type == Yaml::Type::List ? item_of(*value, step) : value->find(step);
    if (next == nullptr) return nothing;
    value = &next->resolved();
  }
  return *value;
}

bool same_value(const Json& one, const Json& other) {
  return nlohmann::json(one) == nlohmann::json(other);  // That type keeps its keys sorted.
}

}  // namespace hosthook::inject
