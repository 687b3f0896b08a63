#include "lifecycle/schedule.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/time.hpp"

namespace hosthook {
namespace {

void add(Plan& plan, Stage stage) {
  if (!stage.empty()) plan.push_back(std::move(stage));
}

void add_in_folder(Plan& plan, const std::vector<Place>& folders, Stage stage) {
  if (stage.empty()) return;
  Stage make;
  for (const Place& folder : folders) make.emplace_back(MakeDirectory{.place = folder, .mode = 0700});
  plan.push_back(std::move(make));
  plan.push_back(std::move(stage));
}

/// A file may name those of a lower rank, so it arrives after them and leaves before them.
enum class Rank : std::uint8_t { File, Symlink, ConfigPart, Config };

Rank rank_of(const Draft& draft, const Edit& edit) {
  const HostPath& path = edit.place.path;
  if (draft.node->is_config(path)) return Rank::Config;
  if (cni::is_config_name(path.str())) return Rank::ConfigPart;
  const bool symlink = (edit.image && edit.image->content.kind == Kind::Symlink && !edit.withdraws) ||
                       (edit.withdraws && draft.node->disk.at(path).is(Kind::Symlink));
  return symlink ? Rank::Symlink : Rank::File;
}

/// When an edit happens; lower is sooner.
int turn_of(const Draft& draft, const Edit& edit) {
  constexpr int kConfigs = static_cast<int>(Rank::Config);
  const int rank = static_cast<int>(rank_of(draft, edit));
  if (rank != kConfigs) return edit.withdraws ? (2 * kConfigs) + 2 - rank : rank;
  // A config that changes its name exists under the new one before the old one goes.
  if (!edit.image) return kConfigs + 2;
  return draft.node->disk.at(edit.place.path).absent() ? kConfigs : kConfigs + 1;
}

std::string actor(const Draft& draft) { return draft.name.empty() ? "doctor" : draft.name; }

std::string new_id(const Survey& survey, const std::string& name) {
  const std::string first =
      survey.set_aside_id.empty() ? compact_time(survey.now) + '-' + name : survey.set_aside_id;
  std::string id = first;
  const auto taken = [&](const Place& folder) {
    return folder.path == survey.dirs.state.set_aside().path / id;
  };
  for (int number = 2; std::ranges::any_of(survey.stored.folders, taken); ++number) {
    id = fmt::format("{}.{}", first, number);
  }
  return id;
}

/// Copies first and the record last, all before the node changes.
void schedule_set_aside(const Draft& draft, const std::string& id, Plan& plan) {
  const StateLayout& state = draft.node->dirs.state;
  const Place folder = state.set_aside() / id;
  SetAside record{.id = id, .name = actor(draft), .created = draft.node->now};
  Stage copies;
  std::set<std::string> copied;
  for (const auto& [item, source] : draft.aside) {
    record.items.push_back(item);
    const Content& content = item.file.content;
    if (content.kind == Kind::File && copied.insert(content.sha256).second) {
      copies.emplace_back(put_in_state(folder / content.sha256, source));
    }
  }
  plan.push_back({MakeDirectory{.place = state.set_aside(), .mode = 0700},
                  MakeDirectory{.place = folder, .mode = 0700}});
  add(plan, std::move(copies));
  plan.push_back({put_in_state(folder / StateLayout::kRecordName, serialize(record))});
}

std::set<std::string> hashes_in(const Ledger& ledger) {
  std::set<std::string> hashes;
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [path, entry] : manifest.files) {
      for (const Content& version : entry.versions()) hashes.insert(version.sha256);
      if (entry.original) hashes.insert(entry.original->file.content.sha256);
    }
  }
  return hashes;
}

/// Moves the manifests from one state to the next. A backup goes just before the last entry that needs it,
/// so one that no manifest explains is never a crash's doing, and is never deleted.
void schedule_manifests(const Draft& draft, const Ledger& from, const Ledger& to, Plan& plan) {
  const StateLayout& state = draft.node->dirs.state;
  std::set<std::string> backups = draft.node->stored.backups;
  for (const auto& [hash, source] : draft.backups) backups.insert(hash);
  if (!backups.empty()) {
    const auto [before, after] = std::pair{hashes_in(from), hashes_in(to)};
    Stage spent;
    for (const std::string& hash : backups) {
      if (before.contains(hash) && !after.contains(hash)) {
        spent.emplace_back(Remove{.place = state.backups() / hash, .guard = ExpectAnything{}});
      }
    }
    add(plan, std::move(spent));
  }

  Stage writes;
  for (const auto& [name, manifest] : to) {
    if (const auto old = from.find(name); old != from.end() && old->second == manifest) continue;
    Manifest dated = manifest;
    dated.updated = draft.node->now;
    writes.emplace_back(put_in_state(state.manifest(name), serialize(dated)));
  }
  add_in_folder(plan, {state.manifests()}, std::move(writes));
  if (from.contains(draft.name) && !to.contains(draft.name)) {
    plan.push_back({Remove{.place = state.manifest(draft.name), .guard = ExpectAnything{}}});
  }
}

/// False if the stored manifests already cover the whole run. An uninstall then writes nothing before it
/// removes, and so works on a full disk.
bool adds_to_the_record(const Draft& draft) {
  const Ledger& stored = draft.node->stored.ledger;
  return std::ranges::any_of(draft.ahead, [&](const auto& item) {
    const auto& [name, ahead] = item;
    const auto old = stored.find(name);
    if (old == stored.end()) return true;
    const Manifest& before = old->second;
    return std::tie(ahead.serial, ahead.writer, ahead.package, ahead.files, ahead.directories,
                    ahead.generated, ahead.sockets, ahead.renames, ahead.chained, ahead.bases,
                    ahead.network) != std::tie(before.serial, before.writer, before.package, before.files,
                                               before.directories, before.generated, before.sockets,
                                               before.renames, before.chained, before.bases, before.network);
  });
}

}  // namespace

Put put_in_state(const Place& place, Source source) {
  return {.place = place,
          .image = {.content = {.mode = 0600}, .source = std::move(source)},
          .guard = ExpectAnything{}};
}

Plan recovery(const Survey& survey, bool changes_follow) {
  Plan plan;
  Stage files;
  for (const auto& places : {survey.temp_files(), survey.stored.litter}) {
    for (const Place& place : places) files.emplace_back(Remove{.place = place, .guard = ExpectAnything{}});
  }
  add(plan, std::move(files));
  Stage folders;
  for (const Place& folder : survey.stored.litter_folders)
    folders.emplace_back(RemoveDirectory{.place = folder});
  if (changes_follow) {
    for (const Place& folder : survey.stored.folders) folders.emplace_back(SyncDirectory{.place = folder});
    for (const auto& [dir, names] : survey.disk.listings) {
      if (names) folders.emplace_back(SyncDirectory{.place = Place::at(dir)});
    }
  }
  add(plan, std::move(folders));
  return plan;
}

void schedule_edits(const Draft& draft, Plan& plan) {
  Stage made;
  for (const auto& [path, make] : draft.new_directories) made.emplace_back(make);
  add(plan, std::move(made));

  std::map<int, Stage> turns;
  for (const auto& [path, edit] : draft.edits) {
    const Seen& seen = draft.node->disk.at(path);
    const Guard guard =
        seen.present() ? Guard{Expected{.content = seen.file.content, .stamp = seen.stamp}} : ExpectNothing{};
    turns[turn_of(draft, edit)].push_back(
        edit.image ? Action{Put{.place = edit.place, .image = *edit.image, .guard = guard}}
                   : Remove{.place = edit.place, .guard = guard});
  }
  for (auto& [turn, stage] : turns) add(plan, std::move(stage));

  Stage spent;
  for (const auto& [path, place] : draft.dead_sockets)
    spent.emplace_back(Remove{.place = place, .guard = ExpectDeadSocket{}});
  for (const auto& [path, place] : draft.spent_directories | std::views::reverse) {
    spent.emplace_back(RemoveDirectory{.place = place});
  }
  add(plan, std::move(spent));
  add(plan, draft.teardown);
}

Planned schedule(Draft draft, const std::optional<Put>& first) {
  const Survey& survey = *draft.node;
  const Manifest& mine = draft.mine_after();
  if (mine.phase == Phase::Uninstalling && mine.owns_nothing()) draft.after.erase(draft.name);
  if (draft.name.empty()) draft.ahead.clear();  // A repair has no manifest.

  Planned planned;
  Plan plan;
  if (first) plan.push_back({*first});
  if (!draft.aside.empty()) {
    planned.report.set_aside_id = new_id(survey, actor(draft));
    schedule_set_aside(draft, planned.report.set_aside_id, plan);
  }
  Plan changes;
  schedule_edits(draft, changes);
  const bool write_ahead = !changes.empty() && adds_to_the_record(draft);
  if (write_ahead) schedule_manifests(draft, survey.stored.ledger, draft.ahead, plan);

  Stage backups;
  for (const auto& [hash, source] : draft.backups)
    backups.emplace_back(put_in_state(survey.dirs.state.backups() / hash, source));
  add_in_folder(plan, {survey.dirs.state.backups()}, std::move(backups));
  std::ranges::move(changes, std::back_inserter(plan));
  schedule_manifests(draft, write_ahead ? draft.ahead : survey.stored.ledger, draft.after, plan);
  if (has_packages(survey.stored.ledger) && !has_packages(draft.after))
    plan.push_back({Remove{.place = survey.dirs.state.own_copy(), .guard = ExpectAnything{}}});

  planned.plan = recovery(survey, !plan.empty());
  std::ranges::move(plan, std::back_inserter(planned.plan));
  for (const Place& temp : survey.temp_files())
    draft.say(Verdict::Removed, temp, "a temp file of an interrupted run");
  planned.report.lines = std::move(draft.lines);
  planned.report.warnings = std::move(draft.warnings);
  return planned;
}

}  // namespace hosthook
