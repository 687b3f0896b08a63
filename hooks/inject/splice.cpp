#include "inject/splice.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/yaml_text.hpp"
#include "inject/document.hpp"

namespace hosthook::inject {
namespace {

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

bool leads_to(const Yaml& written, const std::set<const Yaml*>& sites) {
  const Yaml& value = written.resolved();
  return sites.contains(&value) ||
         std::ranges::any_of(value.items, [&](const Yaml& item) { return leads_to(item, sites); });
}

/// Adds an edit that writes out each alias that leads to one of the sites.
void write_out_aliases(std::string_view text, const Yaml& value, const std::set<const Yaml*>& sites,
                       std::vector<Edit>& edits) {
  if (value.unusual_key) write_out_aliases(text, *value.unusual_key, sites, edits);
  if (!value.is_alias()) {
    for (const Yaml& item : value.resolved().items) write_out_aliases(text, item, sites, edits);
  } else if (leads_to(value, sites)) {
    const std::size_t end = std::min(text.find_first_of(" \t\r\n,]}", value.offset), text.size());
    edits.push_back({.offset = value.offset, .length = end - value.offset, .text = without_aliases(value)});
  }
}

/// A site is a map or a list that an insertion changes.
std::string without_shared_sites(std::string_view text, const Yaml& document,
                                 const std::vector<Insertion>& insertions) {
  std::set<const Yaml*> sites;
  for (const Insertion& each : insertions) {
    const Yaml& map = yaml_at(document, each.map);
    sites.insert(&map);
    if (const Yaml* list = map.find(each.key)) sites.insert(&list->resolved());
  }
  std::vector<Edit> edits;
  write_out_aliases(text, document, sites, edits);
  return edited(text, std::move(edits));
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

std::size_t margin_at(std::string_view text, std::size_t line) {
  return std::min(text.find_first_not_of(' ', line), text.size()) - line;
}

/// Just inside the opening bracket or brace.
Edit in_flow(std::string_view text, const Yaml& collection, const std::string& first) {
  return {.offset = text.find_first_of("[{", collection.offset) + 1,
          .text = collection.items.empty() ? first : first + ", "};
}

/// Before the line of the first item's dash, which need not be the item's own line.
Edit in_block_list(std::string_view text, const Yaml& list, const Json& items) {
  std::size_t line = line_start(text, list.items.front().offset);
  while (line > 0 && !text.substr(line + margin_at(text, line)).starts_with('-'))
    line = line_start(text, line - 1);
  return {.offset = line, .text = block_yaml(items, margin_at(text, line)) + '\n'};
}

/// Replaces a member's null, whether it is spelled out or not.
Edit for_null(std::string_view text, const Yaml& member, const Json& items) {
  const std::size_t value = text.find(':', member.key_offset) + 1;
  const std::size_t end =
      std::min(text.find_first_of(member.in_flow ? ",}#\r\n" : "#\r\n", value), text.size());
  const std::size_t length = text.substr(value, end - value).find_last_not_of(" \t") + 1;
  const std::size_t margin = margin_at(text, line_start(text, member.key_offset));
  return {.offset = value,
          .length = length,
          .text = member.in_flow ? ' ' + flow_yaml(items) : '\n' + block_yaml(items, margin + 2)};
}

/// Makes the list the map's first member.
Edit as_new_member(std::string_view text, const Yaml& map, const Insertion& insertion) {
  if (map.flow || map.items.empty())
    return in_flow(text, map, fmt::format("{}: {}", insertion.key, flow_yaml(insertion.items)));
  const std::size_t line = line_start(text, map.items.front().key_offset);
  const Json member{{insertion.key, insertion.items}};
  return {.offset = line, .text = block_yaml(member, margin_at(text, line)) + '\n'};
}

Edit edit_for(std::string_view text, const Yaml& map, const Insertion& insertion) {
  const Yaml* member = map.find(insertion.key);
  if (member == nullptr) return as_new_member(text, map, insertion);
  const Yaml& list = member->resolved();
  if (list.type != Yaml::Type::List) return for_null(text, *member, insertion.items);
  if (!list.flow && !list.items.empty()) return in_block_list(text, list, insertion.items);
  const std::string bracketed = flow_yaml(insertion.items);
  return in_flow(text, list, bracketed.substr(1, bracketed.size() - 2));
}

/// Takes a list out of the document. Absent, it is null.
Json take_list(Json& document, const Insertion& insertion) {
  const Json::json_pointer path{insertion.map};
  if (!document.contains(path) || !document[path].is_object()) return nullptr;
  Json list = json_at(document[path], insertion.key);
  document[path].erase(insertion.key);
  return list;
}

bool differs_by(const std::vector<Insertion>& insertions, Json before, Json after) {
  for (const Insertion& insertion : insertions) {
    Json expected = insertion.items;
    const Json old = take_list(before, insertion);
    if (!old.is_null() && !old.is_array()) return false;
    for (const Json& item : old) expected.push_back(item);
    if (!same_value(take_list(after, insertion), expected)) return false;
  }
  return same_value(before, after);
}

}  // namespace

Result<std::string> splice(std::string_view text, const std::vector<Insertion>& insertions) {
  const Failure refusal = fail(Errc::BadInput, {}, "its pod is not written in a form that can be added to",
                               "write the pod's initContainers and volumes as plain lists");
  const Yaml original = TRY(parse_document(text));
  const std::string unshared = without_shared_sites(text, original, insertions);
  const auto document = parse_document(unshared);
  if (!document) return refusal;

  std::vector<Edit> edits;
  for (const Insertion& insertion : insertions)
    edits.push_back(edit_for(unshared, yaml_at(*document, insertion.map), insertion));
  std::string result = edited(unshared, std::move(edits));
  const auto reread = parse_document(result);
  if (!reread || !differs_by(insertions, yaml_to_json(original), yaml_to_json(*reread))) return refusal;
  return result;
}

}  // namespace hosthook::inject
