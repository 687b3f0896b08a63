#include "base/yaml.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <ranges>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/limits.hpp"
#include "base/yaml_builder.hpp"

namespace hosthook {
namespace {

bool is_merge(const Yaml& member) { return member.key == "<<" && !member.unusual_key; }

/// The values that a merge key names: one, or a list of them.
std::vector<const Yaml*> merged_by(const Yaml& merge) {
  if (merge.resolved().type != Yaml::Type::List) return {&merge};
  std::vector<const Yaml*> sources;
  for (const Yaml& item : merge.resolved().items) sources.push_back(&item);
  return sources;
}

void add_members(const Yaml& map, std::set<std::string_view>& keys, std::vector<const Yaml*>& members) {
  if (map.type != Yaml::Type::Map) return;
  std::vector<const Yaml*> own;
  std::vector<const Yaml*> merged;
  for (const Yaml& member : std::views::reverse(map.items)) {
    if (is_merge(member)) {
      std::ranges::copy(merged_by(member), std::back_inserter(merged));
    } else if (keys.insert(member.key).second) {
      own.push_back(&member);
    }
  }
  members.insert(members.end(), own.rbegin(), own.rend());
  for (const Yaml* source : merged) add_members(source->resolved(), keys, members);
}

Failure yaml_error(std::string_view text, int line, const std::string& why) {
  return error_at(line, why + unseen_cause(text, line));
}

/// Refuses what has no place in a configuration file, and what is too large to expand.
class StrictCheck {
 public:
  StrictCheck(std::string_view text, std::size_t max_bytes) : text_{text}, max_bytes_{max_bytes} {}

  /// Inside an alias, a document that grows too large is blamed on the line of that alias.
  Result<> check(const Yaml& written, std::optional<int> alias_line = {}) {
    if (!alias_line && written.is_alias()) alias_line = written.line;
    const Yaml& value = written.resolved();
    bytes_ += value.text.size() + 1;
    if (bytes_ > max_bytes_) {
      return yaml_error(text_, alias_line.value_or(written.line),
                        fmt::format("with its aliases expanded it passes {} MiB", max_bytes_ / limits::kMiB));
    }
    TRY(check_tag(value));
    std::set<std::string_view> keys;
    for (const Yaml& item : value.items) {
      if (value.type == Yaml::Type::Map) {
        bytes_ += item.key.size() + 1;
        TRY(check_key(item, keys));
      }
      TRY(check(item, alias_line));
    }
    return {};
  }

 private:
  [[nodiscard]] Result<> check_tag(const Yaml& value) const {
    if (value.tag.empty() || value.tag == "tag:yaml.org,2002:str") return {};
    return yaml_error(text_, value.line, fmt::format("the tag {} is not supported", value.tag));
  }

  [[nodiscard]] Result<> check_key(const Yaml& member, std::set<std::string_view>& keys) const {
    if (member.unusual_key) {
      const Yaml& key = member.unusual_key->resolved();
      if (key.type != Yaml::Type::Scalar) return yaml_error(text_, member.line, "a key must be plain text");
      TRY(check_tag(key));
    }
    if (!keys.insert(member.key).second)
      return yaml_error(text_, member.line, fmt::format("the key '{}' is repeated", member.key));
    if (!is_merge(member)) return {};
    for (const Yaml* source : merged_by(member)) {
      if (source->resolved().type != Yaml::Type::Map)
        return yaml_error(text_, source->line, "'<<' merges only maps");
    }
    return {};
  }

  std::string_view text_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
};

Yaml expanded(const Yaml& written) {
  const Yaml& value = written.resolved();
  Yaml copy{.type = value.type,
            .line = written.line,
            .key = written.key,
            .text = value.text,
            .quoted = value.quoted,
            .unusual_key = written.unusual_key};
  if (value.type == Yaml::Type::Map) {
    for (const Yaml* member : value.members()) copy.items.push_back(expanded(*member));
  } else {
    for (const Yaml& item : value.items) copy.items.push_back(expanded(item));
  }
  return copy;
}

/// The one document that is not empty, as it is written. Throws `YAML::Exception`.
Result<Yaml> read_single_document(const std::string& text) {
  std::istringstream stream{text};
  YAML::Parser parser{stream};
  Yaml document;
  std::optional<std::uint32_t> last_empty_document;
  for (;;) {
    YamlBuilder builder{{.nesting = limits::kNesting}};
    if (!parser.HandleNextDocument(builder)) return document;
    Yaml& next = builder.document;
    if (next.resolved().type != Yaml::Type::Null) {
      if (document.resolved().type != Yaml::Type::Null)
        return yaml_error(text, next.line, "a second document starts here");
      document = std::move(next);
    } else if (std::exchange(last_empty_document, next.offset) == next.offset) {
      // yaml-cpp would report empty documents here for ever.
      return yaml_error(text, next.line, "this is not YAML");
    }
  }
}

template <class Number, class... Base>
std::optional<Number> whole_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

Json plain_scalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  if (text.starts_with("0x") || text.starts_with("0o")) {
    const auto number = whole_number<std::uint64_t>(text.substr(2), text[1] == 'x' ? 16 : 8);
    return number ? Json(*number) : Json(text);
  }
  if (text.find_first_not_of("0123456789+-.eE") != std::string::npos) return text;
  const std::string digits = text.substr(text.starts_with('+') ? 1 : 0);
  if (const auto number = whole_number<std::int64_t>(digits)) return *number;
  if (const auto number = whole_number<std::uint64_t>(digits)) return *number;
  if (const auto number = whole_number<double>(digits)) return *number;
  return text;
}

}  // namespace

std::vector<const Yaml*> Yaml::members() const {
  std::set<std::string_view> keys;
  std::vector<const Yaml*> all;
  add_members(resolved(), keys, all);
  return all;
}

const Yaml* Yaml::find(std::string_view name) const {
  const std::vector<const Yaml*> all = members();
  const auto member = std::ranges::find(all, name, &Yaml::key);
  return member != all.end() ? *member : nullptr;
}

Failure error_at(int line, std::string_view why, std::string remedy) {
  return fail(Errc::BadInput, {}, fmt::format("line {}: {}", line, why), std::move(remedy));
}

std::string unseen_cause(std::string_view text, int failed) {
  std::istringstream lines{std::string{text}};
  std::string line;
  for (int number = 1; number <= failed && std::getline(lines, line); ++number) {
    if (number + 1 < failed) continue;
    if (line.find("\u00a0") != std::string::npos)
      return fmt::format("; line {} has a no-break space", number);
    if (line.find('\t') < line.find_first_not_of(" \t"))
      return fmt::format("; line {} is indented with a tab", number);
    if (line.starts_with("```")) return fmt::format("; line {} is a Markdown fence", number);
  }
  return {};
}

Result<Yaml> parse_yaml(const std::string& text, std::size_t max_bytes) {
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    return error_at(1, "its lines end in CR alone", "save it with LF or CRLF line ends");
  }
  try {
    const Yaml document = TRY(read_single_document(text));
    TRY(StrictCheck{text, max_bytes}.check(document));
    return expanded(document);
  } catch (const YAML::Exception& error) {
    return yaml_error(text, error.mark.line + 1, error.msg);
  }
}

Json yaml_to_json(const Yaml& value) {
  if (value.shared) return yaml_to_json(*value.shared);
  if (value.type == Yaml::Type::Null) return nullptr;
  if (value.type == Yaml::Type::Scalar) return value.quoted ? Json(value.text) : plain_scalar(value.text);
  if (value.type == Yaml::Type::List) {
    Json list = Json::array();
    for (const Yaml& item : value.items) list.push_back(yaml_to_json(item));
    return list;
  }
  Json map = Json::object();
  for (const Yaml* member : value.members())
    map.get_ref<Json::object_t&>().emplace_back(member->key, yaml_to_json(*member));  // Keys are unique.
  return map;
}

}  // namespace hosthook
