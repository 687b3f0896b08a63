// A directory goes only if it is ours and empty (rule 8).

#include <algorithm>

#include "kinds/files/plan.hpp"

namespace hosthook {
namespace {

/// The bin dir and net dir never go, whoever made them, and so neither do their parents.
bool must_stay(const Draft& draft, const HostPath& dir) {
  const NodeDirs& dirs = draft.survey->dirs;
  if (dir.contains(dirs.bin.path) || dir.contains(dirs.net.path) || dir.contains(dirs.state.top.path))
    return true;
  return std::ranges::any_of(draft.ahead, [&](const auto& item) {
    return dir.contains(item.second.bin_dir.path) || dir.contains(item.second.net_dir.path);
  });
}

std::optional<std::string> other_owner(const Draft& draft, const HostPath& dir) {
  for (const auto& [name, manifest] : draft.after) {
    if (name != draft.name && manifest.directories.contains(dir)) return name;
  }
  return std::nullopt;
}

/// What a directory will hold after the draft, temp files aside.
std::vector<HostPath> contents_after(const Draft& draft, const HostPath& dir,
                                     const std::vector<std::string>& names) {
  std::vector<HostPath> left;
  for (const std::string& name : names) {
    if (!name.starts_with(draft.survey->temp_prefix) && draft.exists_after(dir / name))
      left.push_back(dir / name);
  }
  const std::string inside = dir.str() + '/';
  for (auto edit = draft.edits.upper_bound(dir);
       edit != draft.edits.end() && edit->first.str().starts_with(dir.str()); ++edit) {
    if (edit->second.image && edit->first.str().starts_with(inside)) left.push_back(edit->first);
  }
  return left;
}

void release_directory(Draft& draft, const DirectoryEntry& entry) {
  const Place& place = entry.place;
  const auto hold = [&](const std::string& why) {
    draft.mine_after().directories[place.path] = entry;
    draft.say(Verdict::Held, place, why);
  };
  if (const auto doubt = draft.survey->doubt(draft.name, place)) return hold(*doubt);
  const Seen& seen = draft.view.at(place.path);
  if (seen.absent() || must_stay(draft, place.path)) return;
  if (!seen.is(FileType::Directory))
    return draft.say(Verdict::Kept, place, "somebody replaced the installed directory");
  if (const auto owner = other_owner(draft, place.path))
    return draft.say(Verdict::Shared, place, "still used by " + *owner);

  const auto& names = draft.survey->disk.listings.at(place.path);
  if (!names) return hold(names.error().what + ": " + names.error().cause);
  const auto left = contents_after(draft, place.path, *names);
  const Manifest& mine = draft.mine_after();
  const auto ours = [&](const HostPath& path) {
    return mine.files.contains(path) || mine.directories.contains(path);
  };
  if (std::ranges::any_of(left, ours)) return hold("installed files are still in it");
  if (!left.empty())
    return draft.say(Verdict::Kept, place,
                     "it has files that hosthook did not install, such as " + left.front().name());
  if (seen.read_only) return hold("that place is read-only");

  draft.spent_directories[place.path] = place;
  if (entry.adopted) draft.set_aside(place, draft.view.image(place), "adopted directory");
  draft.say(entry.adopted ? Verdict::SetAside : Verdict::Removed, place,
            entry.adopted ? "adopted directory" : "directory");
}

}  // namespace

void claim_directory(BareDraft& draft, const Place& dir) {
  if (must_stay(draft, dir.path) || draft.survey->missing_mount(dir.base)) return;
  const Seen& seen = draft.view.at(dir.path);
  DirectoryEntry entry{.place = dir};
  const auto& recorded = draft.mine_ahead().directories;
  if (const auto mine = recorded.find(dir.path); mine != recorded.end()) {
    entry.adopted = mine->second.adopted;
  } else if (const auto owner = other_owner(draft, dir.path)) {
    entry.adopted = draft.after.at(*owner).directories.at(dir.path).adopted;
  } else if (!seen.absent()) {
    // The kubelet's own folders are no product's, however empty.
    if (!draft.adopting || !seen.is(FileType::Directory) ||
        dir.path.parent() == draft.survey->dirs.kubelet.path)
      return;
    entry.adopted = true;
  }
  draft.mine_ahead().directories[dir.path] = entry;
  draft.mine_after().directories[dir.path] = entry;
}

void claim_lineage(BareDraft& draft, const Place& place) {
  for (const Place& dir : draft.survey->disk.lineage(place)) claim_directory(draft, dir);
}

void release_directories(FinalDraft& draft, const std::vector<DirectoryEntry>& leaving) {
  std::map<HostPath, DirectoryEntry, std::greater<>> deepest_first;
  for (const DirectoryEntry& entry : leaving) {
    deepest_first.emplace(entry.place.path, entry);
    draft.mine_after().directories.erase(entry.place.path);
  }
  for (const auto& [path, entry] : deepest_first) release_directory(draft, entry);
}

}  // namespace hosthook
