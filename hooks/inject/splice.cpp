#include "inject/splice.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "inject/document.hpp"

namespace hosthook::inject {
namespace {

using Type = Node::Type;

struct Edit {
  std::size_t offset = 0;
  std::size_t length = 0;  ///< Of what it replaces.
  std::string text;
};

std::string edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, &Edit::offset);
  const bool crlf = text.find("\r\n") != std::string_view::npos;
  std::string result;
  std::size_t done = 0;
  for (const Edit& edit : edits) {
    const std::size_t offset = std::clamp(edit.offset, done, text.size());
    result += text.substr(done, offset - done);
    result += crlf ? boost::replace_all_copy(edit.text, "\n", "\r\n") : edit.text;
    done = std::min(offset + edit.length, text.size());
  }
  return result += text.substr(done);
}

bool leads_to(const Node& node, const std::set<const Node*>& sites) {
  return sites.contains(&node) ||
         std::ranges::any_of(node.children, [&](const Node* child) { return leads_to(*child, sites); });
}

std::string without_shared_sites(std::string_view text, const Document& document,
                                 const std::vector<Insertion>& insertions) {
  std::set<const Node*> sites;
  for (const Insertion& each : insertions) {
    const Node& map = document.root().at(each.map);
    sites.insert({&map, map.find(each.key).value});
  }
  std::vector<Edit> edits;
  for (const Node& node : document.nodes()) {
    if (node.type != Type::Alias || !leads_to(node, sites)) continue;
    const std::size_t end = std::min(text.find_first_of(" \t\r\n,]}", node.offset), text.size());
    edits.push_back({.offset = node.offset, .length = end - node.offset, .text = node.one_line()});
  }
  return edited(text, std::move(edits));
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

std::size_t margin_at(std::string_view text, std::size_t line) {
  return std::min(text.find_first_not_of(' ', line), text.size()) - line;
}

std::string indented(const std::string& lines, std::size_t margin) {
  const std::string spaces(margin, ' ');
  return spaces + boost::replace_all_copy(lines, "\n", '\n' + spaces);
}

/// Just inside the opening bracket or brace.
Edit in_flow(std::string_view text, const Node& collection, const std::string& first) {
  return {.offset = text.find_first_of("[{", collection.offset) + 1,
          .text = collection.children.empty() ? first : first + ", "};
}

/// Before the line of the first item's dash, which need not be the item's own line.
Edit in_block_list(std::string_view text, const Node& list, const std::string& items) {
  std::size_t line = line_start(text, list.children.front()->offset);
  while (line > 0 && !text.substr(line + margin_at(text, line)).starts_with('-'))
    line = line_start(text, line - 1);
  return {.offset = line, .text = indented(items, margin_at(text, line)) + '\n'};
}

/// Replaces a key's null, whether it is spelled out or not.
Edit for_null(std::string_view text, const Node::Member& member, const std::string& items,
              const std::string& flow) {
  const std::size_t value = text.find(':', member.key->offset) + 1;
  const std::size_t end =
      std::min(text.find_first_of(member.map->flow ? ",}#\r\n" : "#\r\n", value), text.size());
  const std::size_t length = text.substr(value, end - value).find_last_not_of(" \t") + 1;
  const std::size_t margin = margin_at(text, line_start(text, member.key->offset));
  return {.offset = value,
          .length = length,
          .text = member.map->flow ? ' ' + flow : '\n' + indented(items, margin + 2)};
}

Edit edit_for(std::string_view text, const Node& map, const Insertion& insertion, const Node& items) {
  const std::string flow = items.one_line();
  const Node::Member member = map.find(insertion.key);
  if (member.value == nullptr) {
    if (map.flow || map.children.empty())
      return in_flow(text, map, fmt::format("{}: {}", insertion.key, flow));
    const std::size_t line = line_start(text, map.children.front()->offset);
    return {
        .offset = line,
        .text = indented(insertion.key + ":\n" + indented(insertion.items, 2), margin_at(text, line)) + '\n'};
  }
  if (member.value->type != Type::List) return for_null(text, member, insertion.items, flow);
  if (member.value->flow || member.value->children.empty())
    return in_flow(text, *member.value, flow.substr(1, flow.size() - 2));
  return in_block_list(text, *member.value, insertion.items);
}

/// Takes a list out of the document. Absent, it is null.
Json take_list(Json& document, const Insertion& insertion) {
  const Json::json_pointer path{insertion.map};
  if (!document.contains(path) || !document[path].is_object()) return nullptr;
  Json list = json_at(document[path], insertion.key);
  document[path].erase(insertion.key);
  return list;
}

bool differs_by(const std::vector<Insertion>& insertions, const std::vector<Json>& added, Json before,
                Json after) {
  for (std::size_t index = 0; index < insertions.size(); ++index) {
    Json expected = added[index];
    const Json old = take_list(before, insertions[index]);
    if (!old.is_null() && !old.is_array()) return false;
    for (const Json& item : old) expected.push_back(item);
    if (take_list(after, insertions[index]) != expected) return false;
  }
  return before == after;
}

}  // namespace

Result<std::string> splice(std::string_view text, const std::vector<Insertion>& insertions) {
  const Failure refusal = fail(Errc::BadInput, {}, "its pod is not written in a form that can be added to",
                               "write the pod's initContainers and volumes as plain lists");
  const Document original = TRY(Document::parse(text));
  const std::string unshared = without_shared_sites(text, original, insertions);
  const auto document = Document::parse(unshared);
  if (!document) return refusal;

  std::vector<Edit> edits;
  std::vector<Json> added;
  for (const Insertion& insertion : insertions) {
    const Document items = TRY(Document::parse(insertion.items));
    edits.push_back(edit_for(unshared, document->root().at(insertion.map), insertion, items.root()));
    added.push_back(items.root().json());
  }
  std::string result = edited(unshared, std::move(edits));
  const auto reread = Document::parse(result);
  if (!reread || !differs_by(insertions, added, original.root().json(), reread->root().json()))
    return refusal;
  return result;
}

}  // namespace hosthook::inject
