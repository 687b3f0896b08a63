#include "inject/document.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/yaml.hpp"
#include "inject/limits.hpp"

namespace hosthook::inject {
namespace {

using Type = Node::Type;

constexpr std::string_view kByteOrderMark = "\ufeff";

class Builder final : public YAML::EventHandler {
 public:
  Builder(std::deque<Node>& nodes, std::size_t& alias_budget)
      : nodes_{&nodes}, alias_budget_{&alias_budget} {}

  int last_line = 0;  ///< Of the last value that was read.

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!nodes_->empty()) refuse(mark, "this does not belong to the value before it; check its indentation");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp takes a stray last line for a key, and puts its null in the same place.
    const Node* map = open_.empty() ? nullptr : open_.back().node;
    if (map != nullptr && map->type == Type::Map && !map->flow && map->children.size() % 2 == 1 &&
        map->children.back()->type == Type::Scalar && std::cmp_equal(map->children.back()->offset, mark.pos))
      refuse(mark, "this is neither a key with a colon nor part of a value");
    finish(start({}, mark, anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    finish(start({.type = Type::Scalar, .text = text, .tag = tag}, mark, anchor));
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "this alias is inside the value that it names");
    const Extent& target = found->second;
    if (target.bytes > *alias_budget_)
      refuse(mark, fmt::format("its aliases stand for more than {} MiB", limits::kAliasBytes / limits::kMiB));
    *alias_budget_ -= target.bytes;
    check_depth(mark, target.height);
    Extent alias = start({.type = Type::Alias, .children = {target.node}}, mark, YAML::NullAnchor);
    alias.bytes = target.bytes;
    alias.height = target.height;
    finish(alias);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Type::List, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Type::Map, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// A node, and its size with its aliases expanded.
  struct Extent {
    Node* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t bytes = 0;
    std::size_t height = 0;
  };

  [[noreturn]] static void refuse(const YAML::Mark& mark, const std::string& why) {
    throw YAML::ParserException{mark, why};
  }

  void check_depth(const YAML::Mark& mark, std::size_t more) const {
    if (open_.size() + more > limits::kManifestNesting)
      refuse(mark, fmt::format("it nests deeper than {} levels", limits::kManifestNesting));
  }

  Extent start(Node node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (node.type != Type::Null) last_line = mark.line;
    node.offset = static_cast<std::size_t>(std::max(mark.pos, 0));
    Node& added = nodes_->emplace_back(std::move(node));
    return {.node = &added, .anchor = anchor, .bytes = added.text.size() + added.tag.size() + 2};
  }

  void open(Type type, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    check_depth(mark, 1);
    open_.push_back(start({.type = type, .flow = style == YAML::EmitterStyle::Flow}, mark, anchor));
  }

  void close() {
    Extent closed = open_.back();
    open_.pop_back();
    ++closed.height;
    finish(closed);
  }

  void finish(const Extent& value) {
    if (value.anchor != YAML::NullAnchor) anchors_[value.anchor] = value;
    if (open_.empty()) return;
    Extent& parent = open_.back();
    parent.node->children.push_back(value.node);
    parent.bytes += value.bytes;
    parent.height = std::max(parent.height, value.height);
  }

  std::deque<Node>* nodes_;
  std::size_t* alias_budget_;
  std::vector<Extent> open_;
  std::map<YAML::anchor_t, Extent> anchors_;
};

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

}  // namespace

Result<Document> Document::parse(std::string_view stream, std::string_view text, std::size_t& alias_budget) {
  Document document;
  Builder builder{document.nodes_, alias_budget};
  // Without a marker after it, yaml-cpp takes a quote that is never closed for a whole one.
  std::istringstream input{fmt::format("{}{}...\n", text, text.ends_with('\n') ? "" : "\n")};
  try {
    YAML::Parser parser{input};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int first = line_of(stream, text);
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR)
      return error_at(first + builder.last_line, "a quote is never closed");
    const bool ran_out = std::cmp_greater_equal(error.mark.pos, text.size());
    const int line = first + (ran_out ? builder.last_line : error.mark.line);
    return error_at(line, error.msg + unseen_cause(stream, line));
  }
  if (document.nodes_.empty()) document.nodes_.emplace_back();
  return document;
}

Result<Document> Document::parse(std::string_view text) {
  std::size_t alias_budget = limits::kAliasBytes;
  return parse(text, text, alias_budget);
}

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

int line_of(std::string_view stream, std::string_view piece) {
  const auto offset = static_cast<std::size_t>(piece.data() - stream.data());
  return static_cast<int>(std::ranges::count(stream.substr(0, offset), '\n')) + 1;
}

}  // namespace hosthook::inject
