// An install takes what its recipe wants and lets go of the rest. An uninstall wants nothing.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "lifecycle/network.hpp"
#include "lifecycle/pins.hpp"
#include "lifecycle/planner.hpp"
#include "lifecycle/schedule.hpp"
#include "lifecycle/steps.hpp"

namespace hosthook {
namespace {

Manifest manifest_for(const Survey& survey, const std::string& name) {
  const auto found = survey.stored.ledger.find(name);
  if (found != survey.stored.ledger.end()) return found->second;
  return {.name = name, .bin_dir = survey.dirs.bin, .net_dir = survey.dirs.net};
}

Draft start_draft(const Survey& survey, Manifest manifest) {
  Ledger ledger = survey.stored.ledger;
  const std::string name = manifest.name;
  ledger[name] = std::move(manifest);
  return Draft{survey, name, ledger};
}

/// The latest install's bytes show, so it outranks whatever it overlaps (rule 5).
std::uint64_t serial_for(const Ledger& ledger, const Manifest& mine, const Wanted& wanted) {
  std::uint64_t highest = 0;
  bool outranked = mine.serial == 0;
  for (const auto& [name, other] : ledger) {
    highest = std::max(highest, other.serial);
    if (other.serial <= mine.serial) continue;
    const auto overlaps = [&](const auto& file) { return wanted.paths.contains(file.first); };
    const auto chains = [&](const ChainEntry& entry) {
      return std::ranges::find(wanted.chain, entry.type, &ChainEntry::type) != wanted.chain.end();
    };
    outranked =
        outranked || std::ranges::any_of(other.files, overlaps) || std::ranges::any_of(other.chain, chains);
  }
  return outranked ? highest + 1 : mine.serial;
}

/// Takes the entries that `goes` selects out of the final manifest.
template <class Predicate>
Leaving take_leaving(Draft& draft, Predicate goes) {
  Leaving leaving;
  const auto take = [&](const auto& ahead, auto& after, auto& into) {
    for (const auto& [path, entry] : ahead) {
      if (!goes(entry)) continue;
      into.push_back(entry);
      after.erase(path);
    }
  };
  take(draft.mine_ahead().files, draft.mine_after().files, leaving.files);
  take(draft.mine_ahead().directories, draft.mine_after().directories, leaving.directories);
  take(draft.mine_ahead().generated, draft.mine_after().generated, leaving.generated);
  take(draft.mine_ahead().sockets, draft.mine_after().sockets, leaving.sockets);
  return leaving;
}

/// Configs are decided first, since what they call decides which other files may go.
void release(Draft& draft, Leaving leaving, const std::vector<ChainEntry>& chain) {
  for (const FileEntry& entry : std::vector{leaving.files})
    std::ranges::move(renamed_copies(draft, entry), std::back_inserter(leaving.files));
  release_sockets(draft, leaving.sockets);
  resolve_patterns(draft, leaving);
  const std::vector<FileEntry> removals = release_files(draft, leaving.files);
  plan_chain(draft, chain);
  remove_or_hold(draft, removals);
  release_directories(draft, leaving.directories);
}

/// Notes which directory each base is, so that a later run can tell it from another at the same path.
/// A base that this run does not write to keeps its record.
void record_bases(const Survey& survey, Manifest& manifest, const std::set<HostPath>& written) {
  const auto recorded = std::exchange(manifest.bases, {});
  for (const Place& place : manifest.places()) {
    const auto before = recorded.find(place.base);
    std::string identity = before != recorded.end() ? before->second : "";
    if (written.contains(place.base)) identity = survey.disk.bases.at(place.base).identity;
    if (!identity.empty()) manifest.bases[place.base] = identity;
  }
}

/// Our own file where the new recipe wants a directory, or our own directory where it wants a file.
std::set<HostPath> own_obstacles(const Survey& survey, const Manifest& mine, const Wanted& wanted) {
  std::set<HostPath> obstacles;
  for (const auto& [path, want] : wanted.paths) {
    const bool directory = want.image.content.kind == Kind::Directory;
    const Seen& seen = survey.disk.at(path);
    if (directory ? seen.movable() && mine.files.contains(path)
                  : seen.is(Kind::Directory) && mine.directories.contains(path)) {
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

/// A plan that removes those, if it can remove them all.
std::optional<Planned> make_way(const Survey& survey, const Manifest& mine,
                                const std::set<HostPath>& obstacles) {
  Draft draft = start_draft(survey, mine);
  const Leaving leaving = take_leaving(draft, [&](const auto& entry) {
    const bool pattern = std::is_same_v<decltype(entry), const GeneratedEntry&> ||
                         std::is_same_v<decltype(entry), const SocketEntry&>;
    return !pattern && is_inside(obstacles, entry.place.path);
  });
  remove_or_hold(draft, release_files(draft, leaving.files));
  release_directories(draft, leaving.directories);
  if (std::ranges::any_of(obstacles, [&](const HostPath& path) { return draft.exists_after(path); }))
    return std::nullopt;
  draft.mine_after().phase = Phase::Installing;
  Planned planned = schedule(std::move(draft));
  planned.again = true;
  return planned;
}

std::set<HostPath> directories_of(const Survey& survey, const Wanted& wanted) {
  std::set<HostPath> dirs;
  const auto add = [&](const Place& place) {
    for (const Place& dir : survey.disk.lineage(place)) dirs.insert(dir.path);
  };
  for (const auto& [path, want] : wanted.paths) {
    add(want.place);
    if (want.image.content.kind == Kind::Directory) dirs.insert(path);
  }
  for (const auto& [path, pattern] : wanted.generated) add(pattern.place);
  return dirs;
}

/// An installation belongs to whoever installed last.
void record_package(Draft& draft, std::optional<Package> package) {
  // A package that is known only by a file's path may be the same one under any name.
  const auto& former = draft.mine_after().package;
  const bool same = former && package && former->format == package->format &&
                    (former->name == package->name || former->name.starts_with('/'));
  if (former && !same) {
    draft.warnings.push_back(fmt::format("{} had installed {}; removing that package will now leave it",
                                         describe(*former), draft.name));
  }
  if (former && package) package->took_over = former->took_over || former->name != package->name;
  draft.mine_ahead().package = draft.mine_after().package = package;
}

void warn_about_configs(Draft& draft, const Wanted& wanted) {
  std::map<HostPath, Place> configs;
  for (const auto& [path, want] : wanted.paths) {
    if (draft.node->is_config(path)) configs[path] = want.place;
  }
  for (const auto& [path, config] : draft.mine_after().chained) configs[path] = config.place;
  for (const auto& [path, place] : configs) {
    const auto text = draft.text_after(path);
    if (text && *text) warn_about_config(draft, place, **text);
  }
}

}  // namespace

Result<Planned> plan_install(const Survey& survey, const std::string& name, const Wanted& wanted,
                             const InstallMode& mode) {
  const bool adopt = mode.adopt && !mode.upkeep;
  Manifest mine = manifest_for(survey, name);
  if (mine.pins) {
    return fail(Errc::BadInput, fmt::format("cannot install {}; nothing was changed", name),
                "that name has packages pinned", "give another --name");
  }
  if (const auto obstacles = own_obstacles(survey, mine, wanted); !obstacles.empty()) {
    // Nothing makes way for an install that something else would stop.
    Wanted rest = wanted;
    std::erase_if(rest.paths, [&](const auto& item) { return is_inside(obstacles, item.first); });
    Draft trial = start_draft(survey, mine);
    TRY(claim_paths(trial, rest, adopt, mode.upkeep));
    if (auto planned = make_way(survey, mine, obstacles)) return *std::move(planned);
  }
  mine.phase = Phase::Installed;
  if (mine.writer.since.empty() || mine.writer.id != mode.writer)
    mine.writer = {.id = mode.writer, .since = survey.now};
  if (!mode.upkeep) mine.serial = serial_for(survey.stored.ledger, mine, wanted);
  mine.bin_dir = survey.dirs.bin;
  mine.net_dir = survey.dirs.net;
  mine.chain = wanted.chain;
  mine.renames = wanted.renames;
  mine.network = wanted.network;
  mine.sockets.insert(wanted.sockets.begin(), wanted.sockets.end());
  if (adopt) adopt_chain(survey, wanted, true, mine);

  Draft draft = start_draft(survey, std::move(mine));
  draft.mine_ahead().phase = Phase::Installing;
  record_package(draft, mode.package);
  TRY(claim_paths(draft, wanted, adopt, mode.upkeep));
  for (const auto& [path, pattern] : wanted.generated) {
    TRY(claim_pattern(draft, pattern, adopt));
    draft.say(Verdict::Recorded, pattern.place, "generated by the product");
  }
  const std::set<HostPath> directories = directories_of(survey, wanted);
  const auto dropped = [&]<class Entry>(const Entry& entry) {
    const HostPath& path = entry.place.path;
    if constexpr (std::is_same_v<Entry, DirectoryEntry>) return !directories.contains(path);
    if constexpr (std::is_same_v<Entry, GeneratedEntry>) return !wanted.generated.contains(path);
    if constexpr (std::is_same_v<Entry, SocketEntry>) return !wanted.sockets.contains(path);
    const auto want = wanted.paths.find(path);
    return want == wanted.paths.end() || want->second.image.content.kind == Kind::Directory;
  };
  release(draft, take_leaving(draft, dropped), wanted.chain);
  warn_about_configs(draft, wanted);

  std::set<HostPath> bases{survey.dirs.net.base};
  for (const auto& [path, want] : wanted.paths) bases.insert(want.place.base);
  for (const auto& [path, pattern] : wanted.generated) bases.insert(pattern.place.base);
  record_bases(survey, draft.mine_ahead(), bases);
  record_bases(survey, draft.mine_after(), bases);
  return schedule(std::move(draft), mode.own_copy);
}

Result<Planned> plan_uninstall(const Survey& survey, const std::string& name, const Wanted* adopted) {
  Manifest mine = manifest_for(survey, name);
  if (mine.pins && adopted != nullptr) {
    return fail(Errc::BadInput, fmt::format("cannot adopt files as {}; nothing was changed", name),
                "that name has packages pinned", "uninstall it without --adopt first");
  }
  if (mine.pins) return plan_unpin(survey, mine);
  mine.chain.clear();
  mine.found.clear();
  if (adopted != nullptr) {
    adopt_chain(survey, *adopted, false, mine);
    mine.sockets.insert(adopted->sockets.begin(), adopted->sockets.end());
  }

  Draft draft = start_draft(survey, std::move(mine));
  if (adopted != nullptr) {
    adopt_paths(draft, *adopted);
    for (const auto& [path, pattern] : adopted->generated) {
      const auto claimed = claim_pattern(draft, pattern, true);
      if (!claimed) draft.say(Verdict::Unknown, pattern.place, claimed.error().cause);
    }
  }
  release(draft, take_leaving(draft, [](const auto& /*entry*/) { return true; }), {});
  if (adopted != nullptr) draft.mine_ahead().renames = adopted->renames;
  undo_renames(draft, draft.mine_ahead().renames);
  draft.mine_after().renames.clear();
  if (adopted != nullptr) report_entries_left(draft, adopted->chain);
  release_network(draft, adopted != nullptr ? adopted->network : std::vector<NetworkClaim>{});
  draft.mine_ahead().phase = draft.mine_after().phase = Phase::Uninstalling;
  record_bases(survey, draft.mine_after(), {});

  const Place& recorded = draft.mine_ahead().net_dir;
  const auto now = survey.leads_to.find(recorded.given);
  Place net_dir = survey.net_dirs.at(now != survey.leads_to.end() ? now->second : recorded.path);
  net_dir.given = recorded.given;
  Primary primary = primary_after(draft, net_dir);
  name_affected_pods(draft, net_dir, primary);
  Planned planned = schedule(std::move(draft));
  if (adopted != nullptr || survey.stored.ledger.contains(name)) {
    planned.report.primary = primary;
  } else {
    planned.report.note = "not installed, so nothing to do";
  }
  return planned;
}

}  // namespace hosthook
