// Letting go of files: rules 4, 5 and 7, on the way out.

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "kinds/files/plan.hpp"
#include "kinds/generated/plan_age.hpp"
#include "kinds/generated/plan_matches.hpp"
#include "plan/holds.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

void hold(Draft& draft, FileEntry entry, const std::string& why) {
  entry.held = true;
  draft.say(Verdict::Held, entry.place, why);
  draft.mine_after().files[entry.place.path] = std::move(entry);
}

bool was_installed_whole(const Draft& draft) {
  const auto stored = draft.survey->stored.ledger.find(draft.name);
  return stored != draft.survey->stored.ledger.end() && stored->second.phase != Phase::Installing;
}

/// A lost backup matters only if an install got as far as displacing the original.
void report_lost(Draft& draft, const FileEntry& entry, const Original& original) {
  if (original.adopted || !was_installed_whole(draft)) return;
  draft.say(Verdict::Missing, entry.place, "the backup of the original is missing or damaged");
}

/// Leaves a path to which the original cannot return.
void abandon(Draft& draft, const FileEntry& entry, Verdict verdict, const char* why) {
  draft.say(verdict, entry.place, why);
  if (!entry.original || !claims_on(draft.after, entry.place.path).empty()) return;
  const std::string reason = "the file that the install had replaced, which cannot be put back";
  if (draft.set_aside(entry.place, *entry.original, reason))
    return draft.say(Verdict::SetAside, entry.place, reason);
  report_lost(draft, entry, *entry.original);
}

void keep(Draft& draft, const FileEntry& entry) {
  abandon(draft, entry, Verdict::Kept, "somebody replaced the installed file");
}

bool has_directory(const Draft& draft, const Place& place) {
  const auto lineage = draft.survey->disk.lineage(place);
  return lineage.empty() || draft.view.at(lineage.back().path).is(FileType::Directory);
}

/// Empties the path for good.
void remove(Draft& draft, const FileEntry& entry) {
  const bool present = draft.view.at(entry.place.path).present();
  const char* reason = draft.of_unknown_age.contains(entry.place.path)
                           ? "hosthook cannot tell whether the product made this file"
                           : "adopted from an earlier installer";
  const bool adopted =
      entry.original && entry.original->adopted && draft.set_aside(entry.place, *entry.original, reason);
  if (present)
    draft.edit({.place = entry.place, .warrant = draft.warrant_for(entry.place, &entry), .withdraws = true});
  if (adopted) return draft.say(Verdict::SetAside, entry.place, reason);
  if (present && draft.aside.contains(entry.place.path)) return;  // Whoever set it aside says so.
  draft.say(present ? Verdict::Removed : Verdict::Gone, entry.place, present ? "" : "it was already removed");
}

struct Successor {
  std::string name;  ///< Of the installation; empty for the original.
  Image image;
};

/// What shows at the path once we have left: the latest other installation's bytes, or else the original.
std::optional<Successor> successor_of(const Draft& draft, const FileEntry& entry) {
  for (const Claim& claim : claims_on(draft.after, entry.place.path)) {
    for (const Content& version : claim.entry->versions()) {
      if (const auto source = draft.view.bytes_of(entry.place, version)) {
        return Successor{.name = claim.name, .image = {.content = version, .source = *source}};
      }
    }
  }
  if (!entry.original || entry.original->adopted) return std::nullopt;
  const auto& [content, attributes, birth] = entry.original->file;
  const auto source = draft.view.bytes_of(entry.place, content);
  if (!source) return std::nullopt;
  return Successor{.image = {.content = content, .source = *source, .attributes = attributes}};
}

/// Gives up a path that holds our file, or nothing. True if that means removing a file a config may need.
bool vacate(Draft& draft, const FileEntry& entry) {
  const Place& place = entry.place;
  const Seen& seen = draft.view.at(place.path);
  const auto successor = successor_of(draft, entry);
  const bool lost = !successor && entry.original && !entry.original->adopted;

  if (successor && !successor->name.empty() && seen.present() &&
      seen.file.content == successor->image.content) {
    draft.say(Verdict::Shared, place, "still installed by " + successor->name);
  } else if (seen.read_only && (successor || seen.present())) {
    hold(draft, entry, "that place is read-only");
  } else if (successor && !has_directory(draft, place)) {
    abandon(draft, entry, Verdict::Gone, "its directory was removed");
  } else if (successor) {
    draft.edit({.place = place,
                .image = successor->image,
                .warrant = draft.warrant_for(place),
                .withdraws = seen.present()});
    if (!successor->name.empty()) draft.after.at(successor->name).files.at(place.path).placed_by.reset();
    if (successor->name.empty() && entry.original)
      carry_age(draft, place.path, entry.original->file, place.path);
    draft.say(Verdict::Restored, place,
              successor->name.empty() ? "the original" : "the version of " + successor->name);
  } else if (lost && seen.present()) {
    hold(draft, entry,
         "the backup of the original is missing or damaged; to do without the original, remove this file "
         "yourself");
  } else if (lost) {
    report_lost(draft, entry, *entry.original);
  } else if (seen.present() && !is_config_or_part(draft, place.path)) {
    return true;
  } else {
    remove(draft, entry);
  }
  return false;
}

/// The leaving configs that a remaining one names, as Multus does the config that it hands pods to (rule 7).
std::map<HostPath, std::string> configs_named_by_others(const Draft& draft) {
  std::set<HostPath> leaving;
  for (const FileEntry& entry : draft.leaving_files) {
    if (draft.survey->is_config(entry.place.path)) leaving.insert(entry.place.path);
  }
  std::map<HostPath, std::string> named;
  if (leaving.empty()) return named;
  const Holds holds{draft, leaving};
  for (const FileEntry& entry : draft.leaving_files) {
    const auto why =
        leaving.contains(entry.place.path) ? holds.reason_to_keep_config(entry.place) : std::nullopt;
    if (why) named.emplace(entry.place.path, *why);
  }
  return named;
}

/// An edited config that calls a plugin which is leaving would break the node, so it is set aside (rule 4).
void release_edited_configs(Draft& draft, const std::vector<FileEntry>& configs,
                            const std::vector<FileEntry>& removals) {
  if (configs.empty()) return;
  std::set<HostPath> paths;
  for (const FileEntry& config : configs) paths.insert(config.place.path);
  const Holds holds{draft, paths};  // A pod's cache only delays a plugin's leaving.
  std::set<std::string> plugins;
  for (const FileEntry& file : removals) {
    if (file.plugin && !holds.reason(file)) plugins.insert(file.place.path.name());
  }
  for (const FileEntry& config : configs) {
    const Place& place = config.place;
    if (!calls_any(draft, place.path, plugins) || draft.view.at(place.path).read_only) {
      keep(draft, config);
      continue;
    }
    const std::string reason = "somebody edited this config, but it calls a plugin that is leaving";
    draft.set_aside(place, draft.view.image(place), reason);
    vacate(draft, config);
    draft.say(Verdict::SetAside, place, reason);
  }
}

/// True for a file that is not as we recorded it, and yet is probably the product's own work.
bool is_rewritten_by_the_product(const Draft& draft, const FileEntry& entry) {
  if (draft.claims(entry.place.path).size() != 1 || !draft.view.at(entry.place.path).movable()) return false;
  // A generated file changes by design, but this one has done so since its product left.
  if (entry.generated) return !entry.plugin;
  // A killed run may have left the path empty, and the product has since written there under its pattern.
  const auto stored = draft.survey->stored.ledger.find(draft.name);
  const bool interrupted =
      stored != draft.survey->stored.ledger.end() && stored->second.phase != Phase::Installed;
  return interrupted && !entry.original && Generators{draft, draft.ahead}.of(entry.place, draft.name) &&
         !Generators{draft, draft.after}.of(entry.place);
}

/// The list that chaining made of a config of ours, if somebody's unusable file has since taken the config's
/// name. The view then shows the list as a file by itself.
std::optional<FileEntry> orphaned_list(const View& view, const FileEntry& entry) {
  const auto found = view.lists.find(entry.place.path.parent() / cni::list_name_for(entry.place.path.name()));
  if (found == view.lists.end()) return std::nullopt;
  const auto& [path, list] = *found;
  if (list.state != ChainedList::State::InPlace || !list.pristine) return std::nullopt;
  const auto config = view.text(path)->and_then(cni::PluginList::parse);
  const std::string single = config ? config->unwrap().value_or("") : "";
  if (!entry.is_ours(Content::of_text(single, entry.placed.mode))) return std::nullopt;
  return FileEntry{.place = list.place, .placed = view.at(path).file.content};
}

/// Nothing says which files a plugin reads. It does not read other plugins, or what is left of a config.
bool may_be_read_by_a_plugin(const Draft& draft, const FileEntry& entry) {
  const HostPath& path = entry.place.path;
  const bool was_a_config =
      draft.survey->net_dirs.contains(path.parent()) && cni::is_disabled_config_name(path.name());
  return !entry.plugin && !was_a_config;
}

std::set<HostPath> directories_of(const Survey& survey, const Wanted& wanted) {
  std::set<HostPath> dirs;
  const auto add = [&](const Place& place) {
    for (const Place& dir : survey.disk.lineage(place)) dirs.insert(dir.path);
  };
  for (const auto& [path, want] : wanted.paths) {
    add(want.place);
    if (want.image->content.kind == FileType::Directory) dirs.insert(path);
  }
  for (const auto& [path, pattern] : wanted.generated) add(pattern.place);
  return dirs;
}

}  // namespace

void release_files(BareDraft& draft) {
  std::vector<FileEntry> removals;
  std::vector<FileEntry> edited_configs;
  const std::map<HostPath, std::string> named = configs_named_by_others(draft);
  for (FileEntry entry : std::exchange(draft.leaving_files, {})) {
    const Place& place = entry.place;
    if (const auto doubt = draft.survey->doubt(draft.name, place)) {
      hold(draft, entry, *doubt);
      continue;
    }
    const auto claims = draft.claims(place.path);
    if (!claims.empty()) entry.original = claims.front().entry->original;
    // A generated file has no claim: its entry was made of what is there.
    Standing standing = claims.empty() ? Standing::Ours : draft.standing(place.path);
    if (standing == Standing::Foreign && is_rewritten_by_the_product(draft, entry)) {
      entry.original = Original{.file = draft.view.at(place.path).file, .adopted = true};
      draft.of_unknown_age.insert(place.path);
      standing = Standing::Ours;
    }
    if (standing == Standing::Original) {
      draft.say(Verdict::Kept, place, "the original is in place");
    } else if (standing == Standing::Ours && named.contains(place.path) && !successor_of(draft, entry)) {
      hold(draft, entry, named.at(place.path));
    } else if (standing == Standing::Foreign && is_config_or_part(draft, place.path) &&
               !named.contains(place.path)) {
      edited_configs.push_back(entry);
    } else if (standing == Standing::Foreign) {
      keep(draft, entry);
    } else if (vacate(draft, entry)) {
      removals.push_back(entry);
    }
  }
  release_edited_configs(draft, edited_configs, removals);
  draft.leaving_files = std::move(removals);
}

void remove_or_hold(FinalDraft& draft) {
  const std::vector<FileEntry> files = std::exchange(draft.leaving_files, {});
  if (files.empty()) return;
  Holds holds{draft, {}};
  holds.add_caches();
  // Any product may ship a reference plugin, and none of those reads a product's files.
  const auto held_plugin = std::ranges::find_if(files, [&](const FileEntry& entry) {
    return entry.plugin && !cni::plugin_facts().reference.contains(entry.place.path.name()) &&
           holds.reason(entry);
  });
  for (const FileEntry& entry : files) {
    auto reason = holds.reason(entry);
    if (!reason && held_plugin != files.end() && may_be_read_by_a_plugin(draft, entry))
      reason = fmt::format("the plugin {} is held, and may read it", held_plugin->place.path.name());
    reason ? hold(draft, entry, *reason) : remove(draft, entry);
  }
}

std::vector<FileEntry> renamed_copies(const Survey& survey, const View& view, const FileEntry& entry) {
  std::vector<FileEntry> copies;
  if (!survey.is_config(entry.place.path)) return copies;
  for (const std::string& suffix : survey.rename_suffixes) {
    const Place place = entry.place.parent() / (entry.place.path.name() + suffix);
    const Seen& seen = view.at(place.path);
    if (seen.is(FileType::File) && entry.is_ours(seen.file.content) &&
        claims_on(survey.stored.ledger, place.path).empty()) {
      copies.push_back({.place = place, .placed = seen.file.content});
    }
  }
  return copies;
}

void FilesKind::release(BareDraft& draft, const Wanted& wanted) {
  const auto is_dropped = [&](const auto& item) {
    return !wanted.paths.contains(item.first) && draft.lets_go_of(item.second.place, wanted.paths);
  };
  std::erase_if(draft.mine_after().found, is_dropped);
  std::erase_if(draft.mine_after().waiting_files, is_dropped);
  std::map<HostPath, FileEntry> leaving;
  for (const auto& [path, entry] : draft.mine_ahead().files) {
    const auto want = wanted.paths.find(path);
    if (want != wanted.paths.end() && want->second.image->content.kind != FileType::Directory) continue;
    if (!entry.held && !draft.lets_go_of(entry.place, wanted.paths)) continue;
    // Its original would come before the list, and be used instead.
    if (draft.survey->living_on_as_lists.contains(path) &&
        wanted.paths.contains(path.parent() / cni::list_name_for(path.name())))
      continue;
    if (const auto why = awaited_successor(draft, entry)) {
      hold(draft, entry, *why);
      continue;
    }
    leaving.emplace(path, entry);
    draft.mine_after().files.erase(path);
    for (const FileEntry& copy : renamed_copies(*draft.survey, draft.view, entry))
      leaving.emplace(copy.place.path, copy);
    if (!draft.survey->is_config(path) || !claims_on(draft.after, path).empty()) continue;
    if (const auto list = orphaned_list(draft.view, entry)) leaving.emplace(list->place.path, *list);
  }
  std::erase_if(draft.leaving_files,
                [&](const FileEntry& match) { return leaving.contains(match.place.path); });
  for (auto& [path, entry] : leaving) draft.leaving_files.push_back(std::move(entry));
  release_files(draft);
}

Result<> FilesKind::finish(FinalDraft& draft, const Wanted& wanted) {
  remove_or_hold(draft);
  if (draft.goal == Goal::Upkeep) return {};
  const std::set<HostPath> needed = directories_of(*draft.survey, wanted);
  std::vector<DirectoryEntry> leaving;
  for (const auto& [path, entry] : draft.mine_ahead().directories) {
    if (!needed.contains(path)) leaving.push_back(entry);
  }
  release_directories(draft, leaving);
  return {};
}

}  // namespace hosthook
