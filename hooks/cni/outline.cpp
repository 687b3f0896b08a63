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

std::vector<std::size_t> entries_besides(const PluginList& list, std::vector<std::string> plugins) {
  std::vector<std::size_t> others;
  for (std::size_t index = 0; index < list.size(); ++index) {
    const auto own = std::ranges::find(plugins, list.at(index).type);
    if (own != plugins.end()) {
      plugins.erase(own);
    } else if (index > 0) {
      others.push_back(index);
    }
  }
  return others;
}

}  // namespace hosthook::cni
