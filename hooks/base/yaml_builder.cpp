#include "base/yaml_builder.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>

#include "base/limits.hpp"

namespace hosthook {
namespace {

[[noreturn]] void refuse_at(const YAML::Mark& mark, const std::string& why) {
  throw YAML::ParserException{mark, why};
}

Yaml value_at(Yaml::Type type, const YAML::Mark& mark) {
  return {.type = type, .line = mark.line + 1, .offset = static_cast<std::uint32_t>(std::max(mark.pos, 0))};
}

void give_key(Yaml& member, Yaml&& key) {
  const Yaml& written = key.resolved();
  member.line = key.line;
  member.key = written.text;
  member.key_offset = key.offset;
  if (written.type != Yaml::Type::Scalar || written.quoted)
    member.unusual_key = std::make_shared<const Yaml>(std::move(key));
}

}  // namespace

void YamlBuilder::OnDocumentStart(const YAML::Mark& mark) {
  if (std::exchange(started_, true))
    refuse_at(mark, "this does not belong to the value before it; check its indentation");
}

void YamlBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  // yaml-cpp takes a stray last line for a key, and puts its null in the same place.
  if (rules_.keys_need_colons && !open_.empty() && !open_.back().value.flow) {
    const std::optional<Yaml>& key = open_.back().key;
    if (key && key->resolved().type == Yaml::Type::Scalar && std::cmp_equal(key->offset, mark.pos))
      refuse_at(mark, "this is neither a key with a colon nor part of a value");
  }
  add(value_at(Yaml::Type::Null, mark), anchor, {});
}

void YamlBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& text) {
  // The parser gives a plain scalar the tag `?`, and a quoted one the tag `!`.
  Yaml scalar = value_at(Yaml::Type::Scalar, mark);
  scalar.text = text;
  scalar.quoted = tag != "?";
  if (scalar.quoted && tag != "!") scalar.tag = tag;
  last_line = scalar.line;
  Extent extent;
  extent.bytes += text.size() + tag.size();
  add(std::move(scalar), anchor, extent);
}

void YamlBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) refuse_at(mark, "this alias is inside the value that it names");
  const auto& [value, extent] = found->second;
  alias_bytes_spent += extent.bytes;
  if (const auto& limit = rules_.alias_bytes; limit && alias_bytes_spent > *limit)
    refuse_at(mark, fmt::format("its aliases stand for more than {} MiB", *limit / limits::kMiB));
  check_depth(mark, extent.height);
  Yaml alias = value_at(Yaml::Type::Null, mark);
  alias.shared = value;
  last_line = alias.line;
  add(std::move(alias), YAML::NullAnchor, extent);
}

void YamlBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                                  YAML::EmitterStyle::value style) {
  open(Yaml::Type::List, mark, anchor, style);
}

void YamlBuilder::OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value style) {
  open(Yaml::Type::Map, mark, anchor, style);
}

void YamlBuilder::check_depth(const YAML::Mark& mark, std::size_t more) const {
  if (open_.size() + more > rules_.nesting)
    refuse_at(mark, fmt::format("it nests deeper than {} levels", rules_.nesting));
}

void YamlBuilder::open(Yaml::Type type, const YAML::Mark& mark, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) {
  check_depth(mark, 1);
  open_.push_back({.value = value_at(type, mark), .anchor = anchor});
  open_.back().value.flow = style == YAML::EmitterStyle::Flow;
  last_line = mark.line + 1;
}

void YamlBuilder::close() {
  Collection closed = std::move(open_.back());
  open_.pop_back();
  ++closed.extent.height;
  add(std::move(closed.value), closed.anchor, closed.extent);
}

void YamlBuilder::add(Yaml&& value, YAML::anchor_t anchor, const Extent& extent) {
  if (anchor != YAML::NullAnchor) {
    const auto shared = std::make_shared<const Yaml>(std::move(value));
    anchors_[anchor] = {.value = shared, .extent = extent};
    add({.line = shared->line, .offset = shared->offset, .shared = shared}, YAML::NullAnchor, extent);
    return;
  }
  if (open_.empty()) {
    document = std::move(value);
    return;
  }
  Collection& parent = open_.back();
  parent.extent.bytes += extent.bytes;
  parent.extent.height = std::max(parent.extent.height, extent.height);
  if (parent.value.type == Yaml::Type::Map && !parent.key) {
    parent.key = std::move(value);
    return;
  }
  Yaml& item = parent.value.items.emplace_back(std::move(value));
  item.in_flow = parent.value.flow;
  if (parent.key) give_key(item, std::move(*parent.key));
  parent.key.reset();
}

}  // namespace hosthook
