#include "kinds/chain/plan_guests.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/sha256.hpp"
#include "cni/outline.hpp"
#include "cni/plugins.hpp"

namespace hosthook {
namespace {

/// Empty unless the path has a regular file that is a config which we can edit.
std::optional<cni::PluginList> list_at(const View& view, const HostPath& path) {
  const auto* text = view.text(path);
  if (text == nullptr || !*text || !view.at(path).is(FileType::File)) return std::nullopt;
  return cni::as_list(path.name(), **text);
}

/// True for the config's own name, and for that of a list made of it.
bool may_be_named(const OwnConfig& own, const std::string& name) {
  return own.name == name || cni::list_name_for(own.name) == name;
}

bool differs_only_by_guests(cni::PluginList list, const OwnConfig& own) {
  const std::vector<std::size_t> guests = cni::entries_besides(list, own.plugins);
  for (const std::size_t index : guests | std::views::reverse) list.remove(index);
  return cni::meaning_of(list, !cni::is_list_name(own.name)) == own.meaning;
}

bool has_version(const FileEntry& entry, const OwnConfig& own) {
  return entry.is_ours({.sha256 = own.sha256});
}

/// Where a config of ours is now. Chaining makes a list of a single plugin, and may undo that.
Place place_now(const View& view, const FileEntry& entry, const OwnConfig& own) {
  if (!view.at(entry.place.path).absent()) return entry.place;
  return entry.place.parent() /
         (entry.place.path.name() == own.name ? cni::list_name_for(own.name) : own.name);
}

void follow_own_config(Survey& survey, const View& view, Manifest& manifest, const HostPath& path,
                       const OwnConfig& own) {
  FileEntry entry = manifest.files.at(path);
  const Place now = place_now(view, entry, own);
  const Seen& seen = view.at(now.path);
  const Content& content = seen.file.content;
  const bool moved = now.path != path;
  const bool interrupted = manifest.phase == Phase::Installing;
  if (!moved && (entry.placed.same_bytes(content) || (interrupted && entry.is_ours(content)))) return;
  if (entry.original && (moved || entry.original->file.content.same_bytes(content))) return;
  // A list that is older than our record was not made of our config.
  const bool is_newer = !interrupted && seen.stamp.changed >= survey.stored.written.at(manifest.name);
  if (moved && (!is_newer || !claims_on(survey.stored.ledger, now.path).empty())) return;

  const auto list = list_at(view, now.path);
  if (!list || !differs_only_by_guests(*list, own)) return;
  const bool had_guests = entry.placed.sha256 != own.sha256 && !interrupted;
  if (!had_guests && cni::entries_besides(*list, own.plugins).empty()) return;

  entry.earlier = entry.versions();
  entry.placed.sha256 = content.sha256;
  std::erase(entry.earlier, entry.placed);
  entry.place = now;
  manifest.files.erase(path);
  manifest.files[now.path] = std::move(entry);
  if (moved) survey.stored.outdated.insert(manifest.name);
}

std::optional<OwnConfig> outline_of(const WantedPath& want) {
  const auto* text = std::get_if<std::string>(&want.image->source);
  const std::string name = want.place.path.name();
  const auto list = text != nullptr ? cni::as_list(name, *text) : std::nullopt;
  if (!list) return std::nullopt;
  OwnConfig own{.name = name,
                .sha256 = want.image->content.sha256,
                .meaning = cni::meaning_of(*list, !cni::is_list_name(name)),
                .network = cni::needs_of(*text).network};
  for (std::size_t index = 0; index < list->size(); ++index) own.plugins.push_back(list->at(index).type);
  return own;
}

/// A list that we placed or found, and that may have guests.
struct Host {
  HostPath path;
  cni::PluginList list;
  std::vector<Content> versions;  ///< Those in the manifest.
};

std::optional<Host> host_at(const Survey& survey, const View& view, const Manifest& mine,
                            const HostPath& path) {
  const Ledger& ledger = survey.stored.ledger;
  const auto file = mine.files.find(path);
  const auto found = mine.found.find(path);
  const bool is_only_ours = file != mine.files.end() && claims_on(ledger, path).size() == 1 &&
                            standing_of(view, ledger, path) != Standing::Original;
  const bool was_found = found != mine.found.end() && claims_on(ledger, path).empty();
  auto list = is_only_ours || was_found ? list_at(view, path) : std::nullopt;
  if (!list) return std::nullopt;
  return Host{.path = path,
              .list = *std::move(list),
              .versions = is_only_ours ? file->second.versions() : std::vector{found->second.content}};
}

/// The config that a wanted one takes over from: the one at its path, or else one that leaves and has its
/// name as a list, or its network.
std::optional<Host> find_host(const Survey& survey, const View& view, const Manifest& mine,
                              const Wanted& wanted, const HostPath& path, const OwnConfig& own) {
  if (mine.files.contains(path) || mine.found.contains(path)) return host_at(survey, view, mine, path);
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
std::vector<std::string> guess_own_plugins(const Host& host, const Manifest& mine, const OwnConfig& wanted) {
  const std::string& placed = host.versions.back().sha256;
  if (placed == wanted.sha256) return wanted.plugins;
  for (cni::PluginList list = host.list;; list.remove(list.size() - 1)) {
    if (sha256_of(list.text()) == placed) return cni::types_in(".conflist", list.text());
    if (list.size() == 1) break;
  }
  std::vector<std::string> plugins = cni::types_in(".conflist", host.list.text());
  std::erase_if(plugins, [&](const std::string& type) {
    return !is_file_name(type) ||
           (!cni::plugin_facts().reference.contains(type) && !mine.files.contains(mine.bin_dir.path / type));
  });
  return plugins;
}

/// None if the file is another network's config, which somebody has put in the place of ours.
std::vector<std::size_t> guests_in(const Host& host, const Manifest& mine, const OwnConfig& wanted) {
  const std::string network = cni::needs_of(host.list.text()).network;
  const auto is_it = [&](const OwnConfig& own) {
    return differs_only_by_guests(host.list, own) ||
           (own.network == network && !own.plugins.empty() && own.plugins.front() == host.list.at(0).type);
  };
  std::vector<OwnConfig> known = mine.own_configs;
  std::erase_if(known, [&](const OwnConfig& own) { return !may_be_named(own, host.path.name()); });
  std::vector<std::string> plugins;
  for (const OwnConfig& own : known) std::ranges::copy(own.plugins, std::back_inserter(plugins));
  if (known.empty() ? !is_it(wanted) : std::ranges::none_of(known, is_it)) return {};

  std::vector<std::size_t> guests =
      cni::entries_besides(host.list, known.empty() ? guess_own_plugins(host, mine, wanted) : plugins);
  // A plugin that the recipe has gained is ours from now on.
  const std::vector<std::size_t> not_wanted = cni::entries_besides(host.list, wanted.plugins);
  std::erase_if(guests, [&](std::size_t index) { return std::ranges::count(not_wanted, index) == 0; });
  return guests;
}

void add_once(auto& items, const auto& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

}  // namespace

void follow_guests(Survey& survey) {
  const View view{survey, survey.stored.ledger};
  for (auto& [name, manifest] : survey.stored.ledger) {
    if (!survey.net_dirs.contains(manifest.net_dir.path)) continue;
    for (const OwnConfig& own : manifest.own_configs) {
      for (const std::string& file : std::set{own.name, cni::list_name_for(own.name)}) {
        const HostPath path = manifest.net_dir.path / file;
        const auto claims = claims_on(survey.stored.ledger, path);
        if (claims.size() == 1 && claims.front().name == name && has_version(*claims.front().entry, own))
          follow_own_config(survey, view, manifest, path, own);
      }
    }
  }
}

Guests::Guests(const Survey& survey, const Manifest& mine, const Wanted& by_recipe)
    : survey_{&survey}, mine_{&mine}, by_recipe_{&by_recipe} {
  const View view{survey, survey.stored.ledger};
  for (const auto& [path, want] : by_recipe.paths) {
    const auto own = survey.is_config(path) ? outline_of(want) : std::nullopt;
    if (!own) continue;
    own_configs_.push_back(*own);
    keep_guests_of(view, want, *own);
  }
}

void Guests::keep_guests_of(const View& view, const WantedPath& want, const OwnConfig& own) {
  const auto host = find_host(*survey_, view, *mine_, *by_recipe_, want.place.path, own);
  const auto guests = host ? guests_in(*host, *mine_, own) : std::vector<std::size_t>{};
  if (!host || guests.empty()) return;
  WantedPath merged = want;
  merged.place = want.place.parent() / cni::list_name_for(own.name);
  const HostPath& path = merged.place.path;
  const bool is_free = path == host->path || (view.at(path).absent() && !by_recipe_->paths.contains(path));
  auto list = cni::as_list(own.name, std::get<std::string>(want.image->source));
  if (!list || (path != want.place.path && !is_free)) return;

  Hosted& hosted = hosted_[path];
  hosted.by_recipe = want.image->content;
  for (const std::size_t index : guests | std::views::reverse) {
    list->insert(list->place_as_in(host->list, index), host->list.at(index));
    hosted.guests.insert(hosted.guests.begin(), host->list.at(index).type);
  }
  const bool is_up_to_date = differs_only_by_guests(host->list, own) && list->size() == host->list.size();
  merged.image = edited(*want.image, is_up_to_date ? host->list.text() : list->text());
  if (!with_guests_) with_guests_ = *by_recipe_;
  with_guests_->paths.erase(want.place.path);
  with_guests_->paths[path] = std::move(merged);
}

void Guests::record(Draft& draft) const {
  for (const auto& [path, hosted] : hosted_) {
    const WantedPath& want = wanted().paths.at(path);
    draft.record([&](Manifest& manifest) {
      const auto file = manifest.files.find(path);
      if (file != manifest.files.end() && file->second.placed == want.image->content)
        add_once(file->second.earlier, hosted.by_recipe);
    });
    for (const std::string& guest : hosted.guests)
      draft.say(Verdict::Kept, want.place, fmt::format("somebody else chained {} into it", guest));
  }
  // A manifest of 0.1.0 is not rewritten only to gain these.
  if (mine_->payload_hash.empty() && mine_->own_configs.empty() && draft.edits.empty()) return;
  Manifest& after = draft.mine_after();
  std::erase_if(after.own_configs, [&](const OwnConfig& own) {
    const auto is_in = [&](const auto& file) {
      return has_version(file.second, own) && may_be_named(own, file.first.name());
    };
    return std::ranges::count(own_configs_, own) == 0 && std::ranges::none_of(after.files, is_in);
  });
  draft.record([&](Manifest& manifest) {
    for (const OwnConfig& own : own_configs_) add_once(manifest.own_configs, own);
  });
}

void set_aside_configs_with_guests(BareDraft& draft) {
  const Manifest& before = draft.mine_ahead();
  for (auto& [path, edit] : draft.edits) {
    const auto file = before.files.find(path);
    if (!draft.survey->is_config(path) || file == before.files.end() ||
        draft.mine_after().files.contains(path))
      continue;
    const auto list = draft.aside.contains(path) ? std::nullopt : list_at(draft.view, path);
    const auto has_guests = [&](const OwnConfig& own) {
      return list && has_version(file->second, own) && differs_only_by_guests(*list, own) &&
             list->size() > own.plugins.size();
    };
    const auto is_as_written = [&](const OwnConfig& own) {
      return own.sha256 == draft.view.at(path).file.content.sha256;
    };
    if (std::ranges::none_of(before.own_configs, has_guests) ||
        std::ranges::any_of(before.own_configs, is_as_written))
      continue;
    const std::string reason = "our config, with an entry that somebody else chained into it";
    edit.warrant = draft.set_aside(edit.place, draft.view.image(edit.place), reason);
    std::erase_if(draft.lines, [&](const Line& line) {
      return line.verdict == Verdict::Removed && line.place.path == path;
    });
    draft.say(Verdict::SetAside, edit.place, reason);
  }
}

}  // namespace hosthook
