// Letting go of files: rules 4, 5 and 7, on the way out.

#include <algorithm>

#include <fmt/format.h>

#include "lifecycle/holds.hpp"
#include "lifecycle/steps.hpp"

namespace hosthook {
namespace {

constexpr const char* kAdopted = "adopted from an earlier installer";

void hold(Draft& draft, FileEntry entry, const std::string& why) {
  entry.held = true;
  draft.say(Verdict::Held, entry.place, why);
  draft.mine_after().files[entry.place.path] = std::move(entry);
}

/// A lost backup matters only if an install got as far as displacing the original.
void report_lost(Draft& draft, const FileEntry& entry, const Original& original) {
  if (original.adopted || draft.mine_ahead().phase == Phase::Installing) return;
  draft.say(Verdict::Missing, entry.place, "the backup of the original is missing or damaged");
}

/// Leaves a path to which the original cannot return.
void abandon(Draft& draft, const FileEntry& entry, Verdict verdict, const char* why) {
  draft.say(verdict, entry.place, why);
  if (!entry.original || !claims_on(draft.after, entry.place.path).empty()) return;
  const std::string reason = "the original that we had displaced, which cannot go back";
  if (draft.set_aside(entry.place, *entry.original, reason))
    return draft.say(Verdict::SetAside, entry.place, reason);
  report_lost(draft, entry, *entry.original);
}

void keep(Draft& draft, const FileEntry& entry) {
  abandon(draft, entry, Verdict::Kept, "someone replaced our file");
}

bool has_directory(const Draft& draft, const Place& place) {
  const auto lineage = draft.node->disk.lineage(place);
  return lineage.empty() || draft.view.at(lineage.back().path).is(Kind::Directory);
}

/// Empties the path for good.
void remove(Draft& draft, const FileEntry& entry) {
  const bool present = draft.view.at(entry.place.path).present();
  const bool adopted =
      entry.original && entry.original->adopted && draft.set_aside(entry.place, *entry.original, kAdopted);
  if (present) draft.edits[entry.place.path] = {.place = entry.place, .withdraws = true};
  if (adopted) return draft.say(Verdict::SetAside, entry.place, kAdopted);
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
      if (const auto source = draft.bytes_of(entry.place, version)) {
        return Successor{.name = claim.name, .image = {.content = version, .source = *source}};
      }
    }
  }
  if (!entry.original || entry.original->adopted) return std::nullopt;
  const auto& [content, attributes] = entry.original->file;
  const auto source = draft.bytes_of(entry.place, content);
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
    draft.preserve(place);
    draft.edits[place.path] = {.place = place, .image = successor->image, .withdraws = seen.present()};
    draft.say(Verdict::Restored, place,
              successor->name.empty() ? "the original" : "the version of " + successor->name);
  } else if (lost && seen.present()) {
    hold(draft, entry,
         "the backup of the original is missing or damaged; remove this file yourself to give it up");
  } else if (lost) {
    report_lost(draft, entry, *entry.original);
  } else if (seen.present() && !draft.node->is_config(place.path)) {
    return true;
  } else {
    remove(draft, entry);
  }
  return false;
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
    const std::string reason = "edited, but it calls a plugin that is leaving";
    draft.set_aside(place, draft.view.image(place), reason);
    vacate(draft, config);
    if (draft.lines.back().verdict == Verdict::Removed) draft.lines.pop_back();
    draft.say(Verdict::SetAside, place, reason);
  }
}

}  // namespace

std::vector<FileEntry> release_files(Draft& draft, const std::vector<FileEntry>& leaving) {
  std::vector<FileEntry> removals;
  std::vector<FileEntry> edited_configs;
  for (FileEntry entry : leaving) {
    const Place& place = entry.place;
    if (const auto doubt = draft.node->doubt(draft.name, place)) {
      hold(draft, entry, *doubt);
      continue;
    }
    const auto claims = draft.claims(place.path);
    if (!claims.empty()) entry.original = claims.front().entry->original;
    // A generated file has no claim: its entry was made of what is there.
    Standing standing = claims.empty() ? Standing::Ours : draft.standing(place.path);
    if (standing == Standing::Foreign && entry.generated && !entry.plugin && claims.size() == 1 &&
        draft.view.at(place.path).movable()) {
      // Such a file changes by design, but this one has done so since its product left, so it is set aside.
      entry.original = Original{.file = draft.view.at(place.path).file, .adopted = true};
      standing = Standing::Ours;
    }
    if (standing == Standing::Original) {
      draft.say(Verdict::Kept, place, "the original is in place");
    } else if (standing == Standing::Foreign && draft.node->is_config(place.path)) {
      edited_configs.push_back(entry);
    } else if (standing == Standing::Foreign) {
      keep(draft, entry);
    } else if (vacate(draft, entry)) {
      removals.push_back(entry);
    }
  }
  release_edited_configs(draft, edited_configs, removals);
  return removals;
}

void remove_or_hold(Draft& draft, const std::vector<FileEntry>& files) {
  if (files.empty()) return;
  Holds holds{draft, {}};
  holds.add_caches();
  for (const FileEntry& entry : files) {
    const auto reason = holds.reason(entry);
    reason ? hold(draft, entry, *reason) : remove(draft, entry);
  }
}

}  // namespace hosthook
