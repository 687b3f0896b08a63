// An upgrade that turns a file of ours into a directory, or a directory into a file, takes two plans.

#include <algorithm>

#include "kinds/chain/plan_guests.hpp"
#include "kinds/files/plan.hpp"

namespace hosthook {
namespace {

std::set<HostPath> own_obstacles(const Survey& survey, const Manifest& mine, const Wanted& wanted) {
  std::set<HostPath> obstacles;
  for (const auto& [path, want] : wanted.paths) {
    const bool directory = want.image->content.kind == FileType::Directory;
    const Seen& seen = survey.disk.at(path);
    if (directory ? seen.movable() && mine.files.contains(path)
                  : seen.is(FileType::Directory) && mine.directories.contains(path)) {
      obstacles.insert(path);
    }
    for (const Place& dir : survey.disk.lineage(want.place)) {
      if (mine.files.contains(dir.path) && survey.disk.at(dir.path).movable()) obstacles.insert(dir.path);
    }
  }
  return obstacles;
}

bool is_inside(const std::set<HostPath>& dirs, const HostPath& path) {
  return std::ranges::any_of(dirs, [&](const HostPath& dir) { return dir.contains(path); });
}

}  // namespace

Result<std::optional<Planned>> plan_making_way(const Survey& survey, const Manifest& mine,
                                               const Wanted& wanted, const InstallMode& mode) {
  const std::set<HostPath> obstacles = own_obstacles(survey, mine, wanted);
  if (obstacles.empty()) return std::nullopt;

  // Nothing makes way for an install that something else would stop.
  Wanted rest = wanted;
  std::erase_if(rest.paths, [&](const auto& item) { return is_inside(obstacles, item.first); });
  BareDraft trial{survey, mine, mode.goal};
  trial.adopting = mode.adopt;
  TRY(FilesKind::claim(trial, rest));

  BareDraft bare{survey, mine, mode.goal};
  for (const auto& [path, entry] : mine.files) {
    if (!is_inside(obstacles, path)) continue;
    bare.leaving_files.push_back(entry);
    bare.mine_after().files.erase(path);
  }
  release_files(bare);
  set_aside_configs_with_guests(bare);

  FinalDraft draft{std::move(bare)};
  remove_or_hold(draft);
  std::vector<DirectoryEntry> directories;
  for (const auto& [path, entry] : mine.directories) {
    if (is_inside(obstacles, path)) directories.push_back(entry);
  }
  release_directories(draft, directories);
  if (std::ranges::any_of(obstacles, [&](const HostPath& path) { return draft.exists_after(path); }))
    return std::nullopt;

  draft.mine_after().phase = Phase::Installing;
  Planned planned = TRY(schedule(std::move(draft)));
  planned.again = true;
  return planned;
}

}  // namespace hosthook
