#include "base/yaml.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/limits.hpp"

namespace hosthook {
namespace {

/// Builds the tree from the parser's events. yaml-cpp's own tree accepts repeated keys and alias cycles,
/// and has no way to stop at a limit.
class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(std::size_t max_bytes) : max_bytes_{max_bytes} {}

  Yaml document;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    spend(mark, 1, 0);
    finish({.value = {.line = mark.line + 1}, .mark = mark, .anchor = anchor});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    if (!quoted && tag != "?") refuse(mark, fmt::format("the tag {} is not supported", tag));
    spend(mark, text.size() + 1, 0);
    finish({.value = {.type = Yaml::Type::Scalar, .line = mark.line + 1, .text = text, .quoted = quoted},
            .mark = mark,
            .anchor = anchor,
            .bytes = text.size() + 1});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "this alias is inside the value that it names");
    spend(mark, found->second.bytes, found->second.height);
    Node copy = found->second;
    copy.anchor = YAML::NullAnchor;
    copy.value.line = mark.line + 1;
    finish(std::move(copy));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Type::List, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Type::Map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    pair_up(open_.back().value);
    close();
  }

 private:
  struct Node {
    Yaml value;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t bytes = 1;
    std::size_t height = 0;
  };

  [[noreturn]] static void refuse(const YAML::Mark& mark, const std::string& why) {
    throw YAML::ParserException{mark, why};
  }
  [[noreturn]] static void refuse(const Yaml& value, const std::string& why) {
    YAML::Mark mark;
    mark.line = value.line - 1;
    refuse(mark, why);
  }

  void spend(const YAML::Mark& mark, std::size_t bytes, std::size_t height) {
    spent_ += bytes;
    if (spent_ > max_bytes_) {
      refuse(mark, fmt::format("with its aliases expanded it passes {} MiB", max_bytes_ / limits::kMiB));
    }
    if (open_.size() + height > limits::kNesting) {
      refuse(mark, fmt::format("it nests deeper than {} levels", limits::kNesting));
    }
  }

  void open(Yaml::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    spend(mark, 1, 1);
    open_.push_back(
        {.value = {.type = type, .line = mark.line + 1}, .mark = mark, .anchor = anchor, .height = 1});
  }

  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    finish(std::move(node));
  }

  void finish(Node node) {
    if (node.anchor != YAML::NullAnchor) {
      // Nested anchors each keep a copy, so the copies need a bound of their own.
      anchored_ += node.bytes;
      if (anchored_ > 2 * max_bytes_) refuse(node.mark, "its anchors cover too much text");
      anchors_[node.anchor] = node;
    }
    if (!open_.empty()) {
      Node& parent = open_.back();
      parent.bytes += node.bytes;
      parent.height = std::max(parent.height, node.height + 1);
      parent.value.items.push_back(std::move(node.value));
    } else if (node.value.type != Yaml::Type::Null) {
      if (document.type != Yaml::Type::Null) refuse(node.mark, "a second document starts here");
      document = std::move(node.value);
    } else if (node.mark.pos == last_empty_document_) {
      refuse(node.mark, "this is not YAML");  // yaml-cpp would report empty documents here for ever.
    } else {
      last_empty_document_ = node.mark.pos;
    }
  }

  /// Turns alternating keys and values into members.
  static void pair_up(Yaml& map) {
    std::vector<Yaml> members;
    std::vector<Yaml> merged;
    std::set<std::string> keys;
    for (std::size_t i = 0; i + 1 < map.items.size(); i += 2) {
      const Yaml& key = map.items[i];
      Yaml& value = map.items[i + 1];
      if (key.type != Yaml::Type::Scalar) refuse(key, "a key must be plain text");
      if (!keys.insert(key.text).second) refuse(key, fmt::format("the key '{}' is repeated", key.text));
      if (key.text == "<<" && !key.quoted) {
        merged = value.type == Yaml::Type::List ? std::move(value.items) : std::vector{std::move(value)};
      } else {
        value.key = key.text;
        value.line = key.line;
        members.push_back(std::move(value));
      }
    }
    for (Yaml& source : merged) {
      if (source.type != Yaml::Type::Map) refuse(source, "'<<' merges only maps");
      for (Yaml& member : source.items) {
        if (keys.insert(member.key).second) members.push_back(std::move(member));
      }
    }
    map.items = std::move(members);
  }

  std::size_t max_bytes_;
  std::size_t spent_ = 0;
  std::size_t anchored_ = 0;
  std::optional<int> last_empty_document_;
  std::vector<Node> open_;
  std::map<YAML::anchor_t, Node> anchors_;
};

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

const Yaml* Yaml::find(std::string_view name) const {
  const auto member = std::ranges::find(items, name, &Yaml::key);
  return type == Type::Map && member != items.end() ? &*member : nullptr;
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
  std::istringstream stream{text};
  Builder builder{max_bytes};
  try {
    YAML::Parser parser{stream};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    return error_at(error.mark.line + 1, error.msg + unseen_cause(text, error.mark.line + 1));
  }
  return std::move(builder.document);
}

Json yaml_to_json(const Yaml& value) {
  if (value.type == Yaml::Type::Null) return nullptr;
  if (value.type == Yaml::Type::Scalar) return value.quoted ? Json(value.text) : plain_scalar(value.text);
  Json json = value.type == Yaml::Type::Map ? Json::object() : Json::array();
  for (const Yaml& item : value.items) {
    if (json.is_array()) {
      json.push_back(yaml_to_json(item));
    } else {
      json.get_ref<Json::object_t&>().emplace_back(item.key, yaml_to_json(item));  // Keys are unique.
    }
  }
  return json;
}

}  // namespace hosthook
