#include "kinds/chain/plan_own_configs.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "cni/outline.hpp"
#include "plan/claims.hpp"

namespace hosthook {
namespace {

/// A manifest that 0.1.0 wrote has no outlines, so those of the recipe at hand count too.
std::vector<OwnConfig> outlines_of(const Survey& survey, const Manifest& manifest) {
  std::vector<OwnConfig> outlines = manifest.own_configs;
  if (const auto wanted = survey.wanted_configs.find(manifest.name); wanted != survey.wanted_configs.end())
    std::ranges::copy(wanted->second, std::back_inserter(outlines));
  return outlines;
}

std::string cni_version_of(const std::string& config) {
  return string_at(cni::parse_config(config).value_or(Json{}), "cniVersion");
}

bool has_network_of(const cni::PluginList& list, const OwnConfig& own) {
  return cni::needs_of(list.text()).network == own.network;
}

/// Whether the file at `path`, which has the name of a list of `single`, was made of that config.
bool is_made_of(const Survey& survey, const View& view, const Manifest& manifest, const OwnConfig& single,
                const HostPath& path) {
  const auto list = list_at(view, path);
  if (!list || !claims_on(survey.stored.ledger, path).empty()) return false;
  // A list that is older than our record may have been there first, unless an earlier run saw it arrive.
  const bool came_later = manifest.phase != Phase::Installing &&
                          view.at(path).stamp.changed >= survey.stored.written.at(manifest.name);
  const bool seen_before = manifest.made_lists.contains(path.name());
  if (!came_later && !seen_before) return false;
  // A mesh may give its list another network name, or have made it of another version of our config.
  const bool has_guests = list->size() > 1;
  const bool same_network = seen_before || has_network_of(*list, single);
  if (differs_only_by_guests(*list, single)) return has_guests || same_network;
  return has_guests && same_network && list->at(0).type == single.plugins.front();
}

/// By the name of each such list, the path of our config.
std::map<std::string, HostPath> lists_made_of_singles(const Survey& survey, const View& view,
                                                      const Manifest& manifest) {
  std::map<std::string, HostPath> lists;
  for (const OwnConfig& own : outlines_of(survey, manifest)) {
    const HostPath path = manifest.net_dir.path / own.name;
    const std::string list = cni::list_name_for(own.name);
    if (manifest.files.contains(path) && is_made_of(survey, view, manifest, own, path.parent() / list))
      lists.emplace(list, path);
  }
  return lists;
}

/// An original belongs under the single plugin's name, so the entry that has one stays as well.
void record_as_list(Manifest& manifest, const HostPath& single, const std::string& list_name) {
  FileEntry list = manifest.files.at(single);
  if (!list.original) manifest.files.erase(single);
  list.original = std::nullopt;
  list.place = list.place.parent() / list_name;
  manifest.files[single.parent() / list_name] = std::move(list);
}

/// Whoever makes a list of our config may remove that at once, or only after further runs of ours.
void follow_lists(Survey& survey, const View& view) {
  // Installations may share a config, so all are judged before any record changes.
  std::map<std::string, std::map<std::string, HostPath>> made;
  for (const auto& [name, manifest] : survey.stored.ledger) {
    if (survey.net_dirs.contains(manifest.net_dir.path))
      made[name] = lists_made_of_singles(survey, view, manifest);
  }
  for (const auto& [name, lists] : made) {
    Manifest& manifest = survey.stored.ledger.at(name);
    manifest.made_lists.clear();
    for (const auto& [list_name, single] : lists) {
      if (view.at(single).absent()) {
        record_as_list(manifest, single, list_name);
        survey.stored.outdated.insert(name);
      } else {
        manifest.made_lists.insert(list_name);
      }
    }
  }
}

bool lives_on_as_a_list(const View& view, const Manifest& manifest, const HostPath& single) {
  const HostPath list = single.parent() / cni::list_name_for(single.name());
  const auto entry = manifest.files.find(single);
  const auto as_list = manifest.files.find(list);
  const auto is_wanted_too = [&](const OwnConfig& own) { return own.name == list.name(); };
  return entry != manifest.files.end() && entry->second.original && view.at(single).absent() &&
         as_list != manifest.files.end() && view.at(list).present() &&
         std::ranges::none_of(manifest.own_configs, is_wanted_too);
}

void accept_rewritten_config(Survey& survey, const View& view, const HostPath& path) {
  const Content& content = view.at(path).file.content;
  const std::vector<Claim> claims = claims_on(survey.stored.ledger, path);
  const auto is_accounted_for = [&](const Claim& claim) {
    const auto& original = claim.entry->original;
    const bool interrupted = survey.stored.ledger.at(claim.name).phase == Phase::Installing;
    return claim.entry->placed.same_bytes(content) || (interrupted && claim.entry->is_ours(content)) ||
           (original && original->file.content.same_bytes(content));
  };
  if (claims.empty() || std::ranges::any_of(claims, is_accounted_for)) return;

  const auto list = list_at(view, path);
  const auto own = list ? config_behind(*list, configs_placed_at(survey, path)) : std::nullopt;
  for (const Claim& claim : claims) {
    if (!own || !has_version(*claim.entry, *own)) continue;
    FileEntry& entry = survey.stored.ledger.at(claim.name).files.at(path);
    entry.earlier = entry.versions();
    entry.placed.sha256 = content.sha256;
    std::erase(entry.earlier, entry.placed);
    if (content.sha256 != own->sha256) mark_as_rewritten(survey, entry, content.sha256);
  }
}

}  // namespace

std::optional<OwnConfig> outline_of(const WantedPath& want) {
  const auto* text = std::get_if<std::string>(&want.image->source);
  const std::string name = want.place.path.name();
  const auto list = text != nullptr ? cni::as_list(name, *text) : std::nullopt;
  if (!list) return std::nullopt;
  OwnConfig own{.name = name,
                .sha256 = want.image->content.sha256,
                .meaning = cni::meaning_of(*list, !cni::is_list_name(name)),
                .network = cni::needs_of(*text).network,
                .version = cni_version_of(*text)};
  for (std::size_t index = 0; index < list->size(); ++index) {
    own.plugins.push_back(list->at(index).type);
    own.entries.push_back(cni::meaning_of(list->at(index)));
  }
  return own;
}

std::optional<cni::PluginList> list_at(const View& view, const HostPath& path) {
  const auto* text = view.text(path);
  if (text == nullptr || !*text || !view.at(path).is(FileType::File)) return std::nullopt;
  return cni::as_list(path.name(), **text);
}

bool may_be_named(const OwnConfig& own, const std::string& name) {
  return own.name == name || cni::list_name_for(own.name) == name;
}

bool has_version(const FileEntry& entry, const OwnConfig& own) {
  return entry.is_ours({.sha256 = own.sha256});
}

std::vector<std::size_t> guests_besides(const cni::PluginList& list, const OwnConfig& own) {
  return cni::entries_besides(list, own.plugins, own.entries);
}

bool differs_only_by_guests(cni::PluginList list, const OwnConfig& own) {
  const std::vector<std::size_t> guests = guests_besides(list, own);
  for (const std::size_t index : guests | std::views::reverse) list.remove(index);
  return cni::meaning_of(list, !cni::is_list_name(own.name)) == own.meaning;
}

std::vector<OwnConfig> configs_placed_at(const Survey& survey, const HostPath& path) {
  std::vector<OwnConfig> known;
  for (const Claim& claim : claims_on(survey.stored.ledger, path)) {
    for (const OwnConfig& own : outlines_of(survey, survey.stored.ledger.at(claim.name))) {
      if (may_be_named(own, path.name()) && has_version(*claim.entry, own)) known.push_back(own);
    }
  }
  return known;
}

std::optional<OwnConfig> config_behind(const cni::PluginList& list, const std::vector<OwnConfig>& known) {
  std::optional<OwnConfig> best;
  for (const OwnConfig& own : known) {
    // Only the making of a list explains another name or version.
    if (list.unwrap() && (!has_network_of(list, own) || cni_version_of(list.text()) != own.version)) continue;
    const bool explains_more = !best || own.plugins.size() > best->plugins.size();
    if (explains_more && differs_only_by_guests(list, own)) best = own;
  }
  return best;
}

void mark_as_rewritten(const Survey& survey, FileEntry& entry, const std::string& sha256) {
  if (!survey.stored.backups.contains(sha256)) entry.rewritten.insert(sha256);
}

void follow_own_configs(Survey& survey) {
  const View view{survey, survey.stored.ledger};
  follow_lists(survey, view);
  std::set<HostPath> configs;
  for (const auto& [name, manifest] : survey.stored.ledger) {
    if (!survey.net_dirs.contains(manifest.net_dir.path)) continue;
    for (const OwnConfig& own : outlines_of(survey, manifest)) {
      const HostPath path = manifest.net_dir.path / own.name;
      if (lives_on_as_a_list(view, manifest, path)) survey.living_on_as_lists.insert(path);
      configs.insert({path, path.parent() / cni::list_name_for(own.name)});
    }
  }
  for (const HostPath& path : configs) accept_rewritten_config(survey, view, path);
}

}  // namespace hosthook
