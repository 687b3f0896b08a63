#include "kinds/chain/plan_guests.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/sha256.hpp"
#include "cni/outline.hpp"
#include "cni/plugins.hpp"
#include "kinds/chain/plan_own_configs.hpp"

namespace hosthook {
namespace {

/// A list that an installation placed or found, and that may have guests.
struct Host {
  HostPath path;
  cni::PluginList list;
  std::string placed;            ///< The hash that the manifest has for it.
  std::vector<OwnConfig> known;  ///< What recipes have had there. Release 0.1.0 did not record that.
};

std::optional<Host> host_at(const Survey& survey, const View& view, const Manifest& mine,
                            const HostPath& path) {
  const Ledger& ledger = survey.stored.ledger;
  const std::vector<Claim> claims = claims_on(ledger, path);
  const auto found = mine.found.find(path);
  const bool is_recorded = !claims.empty() || found != mine.found.end();
  const auto list = is_recorded ? list_at(view, path) : std::nullopt;
  if (!list || standing_of(view, ledger, path) == Standing::Original) return std::nullopt;

  Host host{.path = path, .list = *list};
  if (claims.empty()) {
    host.placed = found->second.content.sha256;
    std::ranges::copy_if(mine.own_configs, std::back_inserter(host.known),
                         [&](const OwnConfig& own) { return may_be_named(own, path.name()); });
  } else {
    host.placed = claims.front().entry->versions().back().sha256;
    host.known = configs_placed_at(survey, path);
  }
  return host;
}

/// The config that a wanted one takes over from: the one at its path, or the list made of that, or else one
/// that leaves and has its network.
std::optional<Host> find_host(const Survey& survey, const View& view, const Manifest& mine,
                              const Wanted& wanted, const HostPath& path, const OwnConfig& own) {
  if (view.at(path).present()) {
    if (mine.found.contains(path) || !claims_on(survey.stored.ledger, path).empty())
      return host_at(survey, view, mine, path);
  }
  const HostPath list = path.parent() / cni::list_name_for(own.name);
  if (auto host = wanted.paths.contains(list) ? std::nullopt : host_at(survey, view, mine, list)) return host;
  for (const auto& [other, entry] : mine.files) {
    if (!survey.is_config(other) || wanted.paths.contains(other)) continue;
    auto host = host_at(survey, view, mine, other);
    if (host && (may_be_named(own, other.name()) || cni::needs_of(host->list.text()).network == own.network))
      return host;
  }
  return std::nullopt;
}

/// A manifest that 0.1.0 wrote does not say which entries were the recipe's. If taking some off the end gives
/// the bytes that it placed, that shows it. Otherwise those of our own plugins count as ours, and so do the
/// reference plugins.
std::vector<std::string> guess_own_plugins(const Host& host, const Manifest& mine) {
  for (cni::PluginList list = host.list;; list.remove(list.size() - 1)) {
    if (sha256_of(list.text()) == host.placed) return cni::types_in(".conflist", list.text());
    if (list.size() == 1) break;
  }
  std::vector<std::string> plugins = cni::types_in(".conflist", host.list.text());
  std::erase_if(plugins, [&](const std::string& type) {
    return !is_file_name(type) ||
           (!cni::plugin_facts().reference.contains(type) && !mine.files.contains(mine.bin_dir.path / type));
  });
  return plugins;
}

/// What of the host is ours. Empty if it is another network's config, which somebody has put in the place of
/// ours.
std::optional<OwnConfig> our_part_of(const Host& host, const Manifest& mine, const OwnConfig& wanted) {
  if (auto own = config_behind(host.list, host.known)) return own;
  const std::string network = cni::needs_of(host.list.text()).network;
  const auto is_an_edit_of = [&](const OwnConfig& own) {
    // A list made of a single plugin may have been given another network name.
    const bool same_network = own.network == network || own.name != host.path.name();
    return same_network && own.plugins.front() == host.list.at(0).type;
  };
  if (const auto own = std::ranges::find_if(host.known, is_an_edit_of); own != host.known.end()) return *own;
  if (!host.known.empty() || !(is_an_edit_of(wanted) || differs_only_by_guests(host.list, wanted)))
    return std::nullopt;
  if (host.placed == wanted.sha256) return wanted;
  return OwnConfig{.name = host.path.name(), .plugins = guess_own_plugins(host, mine)};
}

/// A plugin that the recipe has gained is ours from now on, and takes the place of a guest of its type.
std::vector<std::size_t> guests_that_stay(const Host& host, const OwnConfig& before,
                                          const OwnConfig& wanted) {
  std::multiset<std::string> gained{wanted.plugins.begin(), wanted.plugins.end()};
  for (const std::string& plugin : before.plugins) gained.extract(plugin);
  std::vector<std::size_t> guests;
  for (const std::size_t index : guests_besides(host.list, before)) {
    if (gained.extract(host.list.at(index).type).empty()) guests.push_back(index);
  }
  return guests;
}

/// Of the keys that a list takes from the single plugin that it is made of, those that the recipe changes.
std::vector<std::string> changed_list_keys(const Host& host, const OwnConfig& before,
                                           const OwnConfig& wanted) {
  std::vector<OwnConfig> earlier = host.known;  // There are several after an interrupted upgrade.
  earlier.push_back(before);
  const auto differs = [&](std::string OwnConfig::* key) {
    return std::ranges::any_of(earlier, [&](const OwnConfig& own) { return own.*key != wanted.*key; });
  };
  std::vector<std::string> keys;
  if (differs(&OwnConfig::version)) keys.emplace_back("cniVersion");
  if (differs(&OwnConfig::network)) keys.emplace_back("name");
  return keys;
}

/// The text for `list`, which is the wanted config with its guests. The host's stays if it means the same.
std::string text_to_place(const Host& host, const cni::PluginList& list, const OwnConfig& before,
                          const OwnConfig& wanted) {
  const bool same_entries = differs_only_by_guests(host.list, wanted) && list.size() == host.list.size();
  if (cni::is_list_name(wanted.name)) return same_entries ? host.list.text() : list.text();
  const std::vector<std::string> changed = changed_list_keys(host, before, wanted);
  return same_entries && changed.empty() ? host.list.text() : cni::with_keys_of(list, host.list, changed);
}

/// Whether an edit keeps all that others have added to `own` to make `list` of it.
bool keeps_additions(const Edit& edit, const cni::PluginList& list, const OwnConfig& own) {
  const auto* text = edit.image ? std::get_if<std::string>(&edit.image->source) : nullptr;
  const auto next = text != nullptr ? cni::as_list(edit.place.path.name(), *text) : std::nullopt;
  if (!next) return false;
  if (!cni::is_list_name(own.name) && !cni::has_added_keys_of(*next, list)) return false;
  std::multiset<std::string> kept;
  for (std::size_t index = 0; index < next->size(); ++index) kept.insert(cni::meaning_of(next->at(index)));
  return std::ranges::none_of(guests_besides(list, own), [&](std::size_t index) {
    return kept.extract(cni::meaning_of(list.at(index))).empty();
  });
}

/// Another installation's version is backed up, to return later. A backup has to be in its manifest.
void record_backed_up_version(BareDraft& draft, const HostPath& path, const std::string& sha256) {
  for (Ledger* ledger : {&draft.ahead, &draft.after}) {
    for (auto& [name, manifest] : *ledger) {
      const auto file = manifest.files.find(path);
      if (file != manifest.files.end()) file->second.rewritten.erase(sha256);
    }
  }
}

void set_aside_if_additions_are_lost(BareDraft& draft, Edit& edit) {
  const HostPath& path = edit.place.path;
  const Content& content = draft.view.at(path).file.content;
  const auto list = list_at(draft.view, path);
  const auto own = list ? config_behind(*list, configs_placed_at(*draft.survey, path)) : std::nullopt;
  if (!own || own->sha256 == content.sha256) return;
  const auto is_its_original = [&](const Claim& claim) {
    return claim.entry->original && claim.entry->original->file.content.same_bytes(content);
  };
  if (draft.aside.contains(path) && edit.warrant.ground() == Warrant::Ground::CopyInState) return;
  if (std::ranges::any_of(draft.claims(path), is_its_original)) return;
  if (draft.backups.contains(content.sha256)) record_backed_up_version(draft, path, content.sha256);
  if (keeps_additions(edit, *list, *own)) return;

  const std::string reason = list->size() > own->plugins.size()
                                 ? "the installed config, with an entry that somebody else chained into it"
                                 : "the installed config, as somebody else has rewritten it";
  edit.warrant = draft.set_aside(edit.place, draft.view.image(edit.place), reason,
                                 edit.image ? edit.image->content.sha256 : "");
  std::erase_if(draft.lines, [&](const Line& line) {
    return line.verdict == Verdict::Removed && line.place.path == path;
  });
  draft.say(Verdict::SetAside, edit.place, reason);
}

void add_once(auto& items, const auto& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

}  // namespace

Guests::Guests(const Survey& survey, const Manifest& mine, const Wanted& by_recipe)
    : survey_{&survey}, mine_{&mine}, by_recipe_{&by_recipe} {
  const View view{survey, survey.stored.ledger};
  for (const auto& [path, want] : by_recipe.paths) {
    const auto own = survey.is_config(path) ? outline_of(want) : std::nullopt;
    if (!own) continue;
    own_configs_.push_back(*own);
    // A config that `ifAbsent` found in its place is not ours, so it has no guests.
    const bool gives_way = want.if_absent && !mine.files.contains(path) && view.at(path).present();
    if (!gives_way) keep_guests_of(view, want, *own);
  }
}

void Guests::keep_guests_of(const View& view, const WantedPath& want, const OwnConfig& own) {
  const auto host = find_host(*survey_, view, *mine_, *by_recipe_, want.place.path, own);
  const auto before = host ? our_part_of(*host, *mine_, own) : std::nullopt;
  if (!host || !before) return;
  WantedPath merged = want;
  merged.place = want.place.parent() / cni::list_name_for(own.name);
  const HostPath& path = merged.place.path;
  const std::vector<std::size_t> guests = guests_that_stay(*host, *before, own);
  const bool stays_a_list = path == host->path && before->name == own.name && !cni::is_list_name(own.name);
  if (guests.empty() && !stays_a_list) return;
  const bool is_free = path == host->path || (view.at(path).absent() && !by_recipe_->paths.contains(path));
  auto list = cni::as_list(own.name, std::get<std::string>(want.image->source));
  if (!list || (path != want.place.path && !is_free)) return;

  Hosted& hosted = hosted_[path];
  hosted.by_recipe = want.image->content;
  for (const std::size_t index : guests | std::views::reverse) {
    list->insert(list->place_as_in(host->list, index), host->list.at(index));
    hosted.guests.insert(hosted.guests.begin(), host->list.at(index).type);
  }
  merged.image = edited(*want.image, text_to_place(*host, *list, *before, own));
  if (!with_guests_) with_guests_ = *by_recipe_;
  with_guests_->paths.erase(want.place.path);
  with_guests_->paths[path] = std::move(merged);
}

void Guests::record(Draft& draft) const {
  for (const auto& [path, hosted] : hosted_) {
    const WantedPath& want = wanted().paths.at(path);
    draft.record([&](Manifest& manifest) {
      const auto file = manifest.files.find(path);
      if (file == manifest.files.end() || file->second.placed != want.image->content) return;
      add_once(file->second.earlier, hosted.by_recipe);
      mark_as_rewritten(*survey_, file->second, want.image->content.sha256);
    });
    for (const std::string& guest : hosted.guests)
      draft.say(Verdict::Kept, want.place, fmt::format("somebody else chained {} into it", guest));
  }
  if (survey_->stored.read_only) return;
  Manifest& after = draft.mine_after();
  std::erase_if(after.own_configs, [&](const OwnConfig& own) {
    const auto is_in = [&](const auto& file) {
      return has_version(file.second, own) && may_be_named(own, file.first.name()) &&
             !survey_->living_on_as_lists.contains(file.first);
    };
    return std::ranges::count(own_configs_, own) == 0 && std::ranges::none_of(after.files, is_in);
  });
  draft.record([&](Manifest& manifest) {
    for (const OwnConfig& own : own_configs_) add_once(manifest.own_configs, own);
  });
}

void set_aside_configs_with_guests(BareDraft& draft) {
  for (auto& [path, edit] : draft.edits) {
    if (draft.survey->is_config(path)) set_aside_if_additions_are_lost(draft, edit);
  }
}

}  // namespace hosthook
