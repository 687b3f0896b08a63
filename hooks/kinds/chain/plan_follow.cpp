// Finding our entries again, after somebody has renamed their config or copied its directory (rule 14).

#include <algorithm>

#include "base/sha256.hpp"
#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "kinds/chain/plan_own_configs.hpp"
#include "plan/view.hpp"

namespace hosthook {
namespace {

/// True if the file at `path` is the config that the installation chained, and still has an entry of that
/// installation's.
bool is_same_config(const Survey& survey, const std::string& name, const ChainedConfig& config,
                    const ChainedList& list, const HostPath& path) {
  const Seen& seen = survey.disk.at(path);
  const auto text = survey.disk.texts.find(path);
  if (!seen.is(FileType::File) || text == survey.disk.texts.end()) return false;
  auto parsed = text->second.and_then(cni::PluginList::parse);
  if (!parsed) return false;
  std::vector<ChainEntry> present = strip_entries(*parsed, list.recorded);
  std::erase_if(present, [&](const ChainEntry& entry) {
    return std::ranges::count(config.entries, entry.type, &ChainEntry::type) == 0;
  });
  if (present.empty()) return false;

  for (const std::string& bare : {parsed->text(), parsed->unwrap().value_or("")}) {
    if (std::ranges::count(config.unchained, sha256_of(bare), &Unchained::sha256) != 0) return true;
  }
  // It has been edited as well. Anyone may chain a reference plugin, and an older file is not the one that we
  // wrote.
  const auto is_the_products = [](const ChainEntry& entry) {
    return !cni::plugin_facts().reference.contains(entry.type);
  };
  const auto written = survey.stored.written.find(name);
  const bool changed_since = written == survey.stored.written.end() || seen.stamp.changed >= written->second;
  // A run that was killed while it replaced the config has recorded only the new one's network.
  const bool same_network =
      config.unchained.size() > 1 || cni::needs_of(parsed->text()).network == config.network;
  return changed_since && !config.network.empty() && same_network &&
         std::ranges::any_of(present, is_the_products);
}

/// The config's record for each file in `dir` that is this config under another name.
std::vector<ChainedConfig> renamed_in(const Place& dir, const Survey& survey, const std::string& name,
                                      const ChainedConfig& config, const ChainedList& list) {
  std::vector<ChainedConfig> found;
  for (const std::string& file : survey.disk.listings.at(dir.path).value_or(std::vector<std::string>{})) {
    if (file.starts_with(survey.temp_prefix) || !is_same_config(survey, name, config, list, dir.path / file))
      continue;
    ChainedConfig& renamed = found.emplace_back(config);
    renamed.place = dir / file;
    renamed.converted_from.clear();  // Whoever renamed it knows it as a list.
  }
  return found;
}

/// None while the entries are still under the old name. A copy beside that is somebody's backup.
std::vector<ChainedConfig> follow_rename(const Survey& survey, const std::string& name,
                                         const ChainedConfig& config, const ChainedList& list) {
  if (std::ranges::find_first_of(list.present, config.entries, {}, &ChainEntry::type, &ChainEntry::type) !=
      list.present.end())
    return {};
  return renamed_in(config.place.parent(), survey, name, config, list);
}

/// The config may have been renamed as well, before or after the copy was made.
std::vector<ChainedConfig> follow_copy(const Survey& survey, const CopiedBase& copy, ChainedConfig config,
                                       const ChainedList& list) {
  const auto there = copy.copy_of(config.place);
  if (!there) return {};
  if (!is_same_config(survey, copy.name, config, list, there->path))
    return renamed_in(there->parent(), survey, copy.name, config, list);
  config.place = *there;
  return {config};
}

}  // namespace

void ChainKind::follow(Survey& survey) {
  const Ledger& ledger = survey.stored.ledger;
  const View view{survey, ledger};
  std::multimap<std::string, ChainedConfig> found;
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [path, config] : manifest.chained) {
      if (!view.lists.contains(path)) continue;
      const ChainedList& list = view.lists.at(path);
      for (const CopiedBase& copy : survey.copies) {
        if (copy.name != name) continue;
        for (const ChainedConfig& copied : follow_copy(survey, copy, config, list))
          found.emplace(name, copied);
      }
      for (const ChainedConfig& renamed : follow_rename(survey, name, config, list))
        found.emplace(name, renamed);
    }
  }
  for (const auto& [name, config] : found) {
    if (survey.stored.ledger.at(name).chained.emplace(config.place.path, config).second)
      survey.stored.outdated.insert(name);
  }
  follow_own_configs(survey);
}

}  // namespace hosthook
