#include "cni/outline.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/sha256.hpp"
#include "cni/config.hpp"

namespace hosthook::cni {

std::optional<PluginList> as_list(const std::string& name, const std::string& text) {
  auto list = is_list_name(name) ? PluginList::parse(text) : PluginList::wrap(text);
  return list ? std::optional{*std::move(list)} : std::nullopt;
}

std::string meaning_of(const PluginList& list, bool was_single) {
  nlohmann::json sorted = nlohmann::json::parse(list.text());
  if (!was_single) return sha256_of(sorted.dump());
  nlohmann::json& plugins = sorted["plugins"];
  for (const char* key : {"cniVersion", "name"}) plugins.front().erase(key);
  return sha256_of(plugins.dump());
}

std::string meaning_of(const ChainEntry& entry) {
  return sha256_of(nlohmann::json::parse(entry.json).dump());
}

std::vector<std::size_t> entries_besides(const PluginList& list, std::vector<std::string> plugins,
                                         std::vector<std::string> meanings) {
  const auto take = [](std::vector<std::string>& from, const std::string& item) {
    const auto found = std::ranges::find(from, item);
    if (found == from.end()) return false;
    from.erase(found);
    return true;
  };
  take(plugins, list.at(0).type);
  take(meanings, meaning_of(list.at(0)));
  std::vector<std::size_t> unmatched;
  for (std::size_t index = 1; index < list.size(); ++index) {
    const ChainEntry& entry = list.at(index);
    if (!take(meanings, meaning_of(entry)) || !take(plugins, entry.type)) unmatched.push_back(index);
  }
  std::vector<std::size_t> others;
  for (const std::size_t index : unmatched) {
    if (!take(plugins, list.at(index).type)) others.push_back(index);
  }
  return others;
}

std::string with_keys_of(const PluginList& list, const PluginList& other,
                         const std::vector<std::string>& own) {
  const Json ours = Json::parse(list.text());
  Json merged = Json::parse(other.text());
  merged["plugins"] = ours["plugins"];
  for (const std::string& key : own) {
    if (ours.contains(key)) merged[key] = ours[key];
  }
  return dump_json(merged, 2) + '\n';
}

bool has_added_keys_of(const PluginList& list, const PluginList& other) {
  const nlohmann::json keys = nlohmann::json::parse(list.text());
  nlohmann::json added = nlohmann::json::parse(other.text());
  for (const char* key : {"cniVersion", "name", "plugins"}) added.erase(key);
  nlohmann::json both = keys;
  both.update(added);
  return both == keys;
}

}  // namespace hosthook::cni
