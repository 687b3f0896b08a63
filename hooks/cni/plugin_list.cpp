#include "cni/plugin_list.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "cni/config.hpp"
#include "cni/plugins.hpp"

namespace hosthook::cni {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kListOpens = "  \"plugins\": [\n";
constexpr std::string_view kListCloses = "]\n}\n";
constexpr const char* kNotUtf8 = "it is not UTF-8, so hosthook does not edit it";

Failure refuse(std::string why) { return fail(Errc::BadInput, {}, std::move(why)); }

/// Whatever the order of their keys.
bool same_entry(const ChainEntry& a, const ChainEntry& b) {
  return a.json == b.json || nlohmann::json::parse(a.json) == nlohmann::json::parse(b.json);
}

}  // namespace

std::string list_name_for(std::string_view single_name) {
  return std::string{single_name.substr(0, single_name.rfind('.'))} + ".conflist";
}

Result<PluginList> PluginList::parse(std::string text) {
  if (auto why = defect(".conflist", text)) return refuse(*std::move(why));
  if (!is_utf8(text)) return refuse(kNotUtf8);
  PluginList list{std::move(text)};
  const int keys = list.scan();
  if (keys > 1) return refuse("its key 'plugins' is repeated");
  if (keys == 0)
    return refuse(
        "it has no 'plugins' list; its plugins are files in a directory named after its network, so place a "
        "file there");
  for (std::size_t index = 0; index < list.size(); ++index) list.entries_.push_back(list.read_entry(index));
  return list;
}

Result<PluginList> PluginList::wrap(const std::string& single) {
  if (auto why = defect(".conf", single)) return refuse(*std::move(why));
  if (!is_utf8(single)) return refuse(kNotUtf8);
  const Json config = Json::parse(single);
  std::string text = "{\n";
  for (const char* key : {"cniVersion", "name"}) {
    if (config.contains(key)) text += "  " + dump_json(key) + ": " + dump_json(config[key]) + ",\n";
  }
  return parse(std::move(text.append(kListOpens).append(single).append(kListCloses)));
}

std::optional<std::string> PluginList::unwrap() const {
  const std::size_t opens = text_.find(kListOpens);
  if (opens == std::string::npos || !text_.ends_with(kListCloses)) return std::nullopt;
  const std::size_t begin = opens + kListOpens.size();
  std::string single = text_.substr(begin, text_.size() - kListCloses.size() - begin);
  const auto again = wrap(single);
  return again && again->text_ == text_ ? std::optional{std::move(single)} : std::nullopt;
}

int PluginList::scan() {
  spans_.clear();
  int keys = 0;
  int depth = 0;
  bool in_plugins = false;
  for (std::size_t at = 0; at < text_.size();) {
    const char c = text_[at];
    const std::size_t next = c == '"' ? skip_json_string(text_, at) : at + 1;
    if (c == '"' && depth == 1 && text_[text_.find_first_not_of(kSpace, next)] == ':') {
      in_plugins = Json::parse(text_.substr(at, next - at)) == "plugins";
      keys += static_cast<int>(in_plugins);
    } else if (c == '{' || c == '[') {
      if (++depth == 3 && in_plugins) spans_.push_back({.begin = at});
    } else if (c == '}' || c == ']') {
      if (--depth == 2 && in_plugins) spans_.back().end = next;
    }
    at = next;
  }
  return keys;
}

ChainEntry PluginList::read_entry(std::size_t index) const {
  const auto [begin, end] = spans_.at(index);
  const Json entry = Json::parse(text_.substr(begin, end - begin));
  return {.type = string_at(entry, "type"), .json = dump_json(entry)};
}

std::optional<std::size_t> PluginList::find(const std::string& type) const {
  for (std::size_t index = size(); index-- > 0;) {
    if (at(index).type == type) return index;
  }
  return std::nullopt;
}

std::optional<std::size_t> PluginList::find_ours(const std::vector<ChainEntry>& ours) const {
  if (ours.empty()) return std::nullopt;
  const std::string& type = ours.front().type;
  std::vector<std::size_t> edited;
  // The first entry makes the interface. We only ever append, so it is never ours.
  for (std::size_t index = size(); index-- > 1;) {
    const ChainEntry& entry = at(index);
    if (entry.type != type) continue;
    if (std::ranges::any_of(ours, [&](const ChainEntry& our) { return same_entry(our, entry); }))
      return index;
    edited.push_back(index);
  }
  if (edited.size() != 1 || plugin_facts().reference.contains(type)) return std::nullopt;
  return edited.front();
}

void PluginList::splice(std::size_t begin, std::size_t end, std::string_view with) {
  text_.replace(begin, end - begin, with);
  scan();
}

std::size_t PluginList::place_as_in(const PluginList& other, std::size_t index) const {
  while (++index < other.size()) {
    if (const std::size_t found = find(other.at(index).type).value_or(0); found > 0) return found;
  }
  return size();
}

void PluginList::insert(std::size_t index, const ChainEntry& entry) {
  const Span last = spans_.at(index - 1);
  const std::size_t indent = text_.find_last_not_of(kSpace, last.begin - 1) + 1;
  splice(last.end, last.end, "," + text_.substr(indent, last.begin - indent) + entry.json);
  entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(index), read_entry(index));
}

void PluginList::replace(std::size_t index, const ChainEntry& entry) {
  if (!same_entry(at(index), entry)) splice(spans_.at(index).begin, spans_.at(index).end, entry.json);
  entries_[index] = read_entry(index);
}

void PluginList::remove(std::size_t index) {
  splice(spans_.at(index - 1).end, spans_.at(index).end, "");
  entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(index));
}

}  // namespace hosthook::cni
