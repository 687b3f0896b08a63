#include "plan/schedule.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "plan/loading.hpp"
#include "plan/set_aside.hpp"

namespace hosthook {
namespace {

void add(Plan& plan, Stage stage) {
  if (!stage.empty()) plan.push_back(std::move(stage));
}

void add_all(Plan& plan, Plan stages) {
  for (Stage& stage : stages) add(plan, std::move(stage));
}

void add_in_folder(Plan& plan, const std::vector<Place>& folders, Stage stage) {
  if (stage.empty()) return;
  Stage make;
  for (const Place& folder : folders) make.emplace_back(MakeDirectory{.place = folder, .mode = 0700});
  plan.push_back(std::move(make));
  plan.push_back(std::move(stage));
}

/// In the order in which edits reach the disk. A config arrives after what it names, and leaves before it
/// (rule 3). One that changes its name exists under the new one before the old one goes.
enum class Turn : std::uint8_t {
  AddFile,
  AddSymlink,
  AddConfigPart,
  AddConfig,
  RewriteConfig,
  RemoveConfig,
  WithdrawConfigPart,
  Reload,
  WithdrawSymlink,
  WithdrawFile
};

Turn turn_of(const Survey& survey, const Edit& edit) {
  const HostPath& path = edit.place.path;
  if (survey.is_config(path)) {
    if (!edit.image) return Turn::RemoveConfig;
    return survey.disk.at(path).absent() ? Turn::AddConfig : Turn::RewriteConfig;
  }
  if (cni::is_config_name(path.str())) return edit.withdraws ? Turn::WithdrawConfigPart : Turn::AddConfigPart;
  if (edit.withdraws)
    return survey.disk.at(path).is(FileType::Symlink) ? Turn::WithdrawSymlink : Turn::WithdrawFile;
  return edit.image && edit.image->content.kind == FileType::Symlink ? Turn::AddSymlink : Turn::AddFile;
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

/// The copy of a manifest's older network changes just before the manifest does.
Stage older_network_copies(const StateLayout& state, const Ledger& from, const Ledger& to) {
  Stage stage;
  for (const auto& [name, manifest] : to) {
    const auto old = from.find(name);
    const std::set<Object>& parts = manifest.older_network;
    if (old != from.end() ? old->second.older_network == parts : parts.empty()) continue;
    const Place copy = state.older_network(name);
    stage.push_back(parts.empty() ? Action{remove_from_state(copy)}
                                  : put_in_state(copy, serialize_older_network(parts)));
  }
  return stage;
}

/// Moves the manifests from one state to the next. A backup goes just before the last entry that needs it,
/// so one that no manifest explains is never a crash's doing, and is never deleted.
Result<> schedule_manifests(const Draft& draft, const Ledger& from, const Ledger& to,
                            const std::set<std::string>& forced, Plan& plan) {
  const StateLayout& state = draft.survey->dirs.state;
  std::set<std::string> backups = draft.survey->stored.backups;
  for (const auto& [hash, source] : draft.backups) backups.insert(hash);
  if (!backups.empty()) {
    const auto [before, after] = std::pair{hashes_in(from), hashes_in(to)};
    Stage spent;
    for (const std::string& hash : backups) {
      if (before.contains(hash) && !after.contains(hash)) {
        spent.emplace_back(remove_from_state(state.backups() / hash));
      }
    }
    add(plan, std::move(spent));
  }

  Stage writes;
  for (const auto& [name, manifest] : to) {
    if (const auto old = from.find(name);
        old != from.end() && old->second == manifest && !forced.contains(name))
      continue;

    const bool installing = draft.goal == Goal::Install && name == draft.name;
    writes.emplace_back(TRY(put_record(state.manifest(name), serialize(manifest, draft.survey->now),
                                       installing ? limits::kRecordReserve : 0)));
  }
  add_in_folder(plan, {state.manifests()}, older_network_copies(state, from, to));
  add_in_folder(plan, {state.manifests()}, std::move(writes));
  for (const auto& [name, manifest] : from) {
    if (to.contains(name)) continue;
    plan.push_back({remove_from_state(state.manifest(name))});
    if (!manifest.older_network.empty()) plan.push_back({remove_from_state(state.older_network(name))});
  }
  return {};
}

/// False if the stored manifests already cover the whole run. An uninstall then writes nothing before it
/// removes, and so works on a full disk.
bool adds_to_the_record(const Draft& draft) {
  const Ledger& stored = draft.survey->stored.ledger;
  return std::ranges::any_of(draft.ahead, [&](const auto& item) {
    const auto old = stored.find(item.first);
    if (old == stored.end() || draft.survey->stored.outdated.contains(item.first)) return true;
    const auto record_of = [](const Manifest& manifest) {
      return std::tie(manifest.serial, manifest.aliases, manifest.writer, manifest.payload_hash,
                      manifest.package, manifest.bases, manifest.disks,
                      static_cast<const Kinds::Records&>(manifest));
    };
    return record_of(item.second) != record_of(old->second);
  });
}

/// A watcher stops once the manifest says that an uninstall has begun, whether or not that ends well (rule
/// 14).
void tell_the_watcher(const Draft& draft, Plan& plan) {
  const auto stored = draft.survey->stored.ledger.find(draft.name);
  if (stored == draft.survey->stored.ledger.end() || stored->second.phase == Phase::Uninstalling) return;
  Manifest leaving = stored->second;
  leaving.phase = Phase::Uninstalling;
  Put notice =
      put_in_state(draft.survey->dirs.state.manifest(draft.name), serialize(leaving, draft.survey->now));
  notice.only_if_room = true;
  plan.push_back({std::move(notice)});
}

/// The stages that come first in any run that changes something: they remove what a killed run left
/// half-written, and make durable what it finished.
Plan recovery(const Survey& survey, bool changes_follow) {
  Plan plan;
  Stage files;
  for (const auto& places : {survey.temp_files(), survey.stored.litter}) {
    for (const Place& place : places)
      files.emplace_back(Remove{.place = place, .warrant = Warrant::our_own_name()});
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

Action action_for(const Survey& survey, Edit edit) {
  const Seen& seen = survey.disk.at(edit.place.path);
  // A path may be present only in the view that the edit was planned against.
  Warrant warrant = seen.present() ? std::move(edit.warrant) : Warrant::nothing_there();
  Expected expected{.content = seen.file.content, .stamp = seen.stamp};
  if (!edit.image)
    return Remove{.place = edit.place, .warrant = std::move(warrant), .expected = std::move(expected)};
  return Put{.place = edit.place,
             .image = std::move(edit.image),
             .warrant = std::move(warrant),
             .expected = std::move(expected)};
}

/// No runtime watches the directory of a list's parts. Unless it is told, it never calls a plugin that was
/// added there, and goes on calling one that has left.
Stage reloads(const FinalDraft& draft) {
  const Survey& survey = *draft.survey;
  std::set<HostPath> net_dirs;
  const auto note = [&](const HostPath& path) {
    if (!net_dirs.contains(path.parent().parent()) && is_part(draft, path))
      net_dirs.insert(path.parent().parent());
  };
  for (const auto& [path, edit] : draft.edits) note(path);
  // A run that was killed may have changed a part, and not got this far.
  const auto stored = survey.stored.ledger.find(draft.name);
  if (stored != survey.stored.ledger.end()) {
    const auto after = draft.after.find(draft.name);
    const bool busy = stored->second.phase == Phase::Installing || !draft.edits.empty();
    for (const auto& [path, entry] : stored->second.files) {
      if (busy || after == draft.after.end() || !after->second.files.contains(path)) note(path);
    }
  }
  Stage stage;
  for (const HostPath& dir : net_dirs) stage.emplace_back(Reload{.net_dir = survey.net_dirs.at(dir)});
  return stage;
}

/// The stages that change the node itself. It takes the edits out of the draft.
Plan schedule_changes(FinalDraft& draft) {
  Plan plan;
  add_all(plan, std::move(draft.before_files));
  Stage made;
  for (const auto& [path, make] : draft.new_directories) made.emplace_back(make);
  add(plan, std::move(made));

  std::map<Turn, Stage> turns{{Turn::Reload, reloads(draft)}};
  while (!draft.edits.empty()) {
    Edit edit = std::move(draft.edits.extract(draft.edits.begin()).mapped());
    Stage& stage = turns[turn_of(*draft.survey, edit)];
    stage.push_back(action_for(*draft.survey, std::move(edit)));
  }
  for (auto& [turn, stage] : turns) add(plan, std::move(stage));

  Stage spent;
  for (const auto& [path, place] : draft.dead_sockets) spent.emplace_back(RemoveDeadSocket{.place = place});
  for (const auto& [path, place] : draft.spent_directories | std::views::reverse)
    spent.emplace_back(RemoveDirectory{.place = place});
  add(plan, std::move(spent));
  add_all(plan, std::move(draft.after_files));
  return plan;
}

}  // namespace

Put put_in_state(const Place& place, Source source) {
  return {.place = place,
          .image = Image{.content = {.mode = 0600}, .source = std::move(source)},
          .warrant = Warrant::our_own_name()};
}

Result<Put> put_record(const Place& place, std::string text, std::size_t reserve) {
  const std::string what = "cannot record this in " + place.given.str() + "; nothing was changed";
  if (const std::size_t most = limits::kRecordBytes - reserve; text.size() > most)
    return fail(Errc::BadInput, what,
                fmt::format("that record would be larger than {} MiB", most / limits::kMiB),
                "use fewer or shorter paths, or split the recipe in two");
  if (nests_too_deep(text))
    return fail(Errc::BadInput, what,
                fmt::format("that record would nest deeper than {} levels", limits::kNesting),
                "take the deeply nested entry out of its config by hand");
  return put_in_state(place, std::move(text));
}

Remove remove_from_state(const Place& place) { return {.place = place, .warrant = Warrant::our_own_name()}; }

Result<Planned> schedule(FinalDraft draft) {
  const Survey& survey = *draft.survey;
  std::erase_if(draft.after,
                [&](const auto& item) { return item.first == draft.name && item.second.is_finished(); });

  Planned planned;
  Plan plan;
  if (!draft.aside.empty()) {
    planned.restorable = is_restorable(draft);
    planned.set_aside_id = TRY(schedule_set_aside(draft, plan));
  }
  add_all(plan, std::move(draft.before_record));
  Plan changes = schedule_changes(draft);
  const bool write_ahead = !changes.empty() && adds_to_the_record(draft);
  if (write_ahead)
    TRY(schedule_manifests(draft, survey.stored.ledger, draft.ahead, survey.stored.outdated, plan));
  if (!write_ahead && survey.watched) tell_the_watcher(draft, plan);

  Stage backups;
  for (const auto& [hash, source] : draft.backups)
    backups.emplace_back(put_in_state(survey.dirs.state.backups() / hash, source));
  add_in_folder(plan, {survey.dirs.state.backups()}, std::move(backups));
  add_all(plan, std::move(changes));
  TRY(schedule_manifests(draft, write_ahead ? draft.ahead : survey.stored.ledger, draft.after,
                         draft.to_rewrite, plan));
  add_all(plan, std::move(draft.after_record));

  planned.plan = recovery(survey, !plan.empty());
  add_all(planned.plan, std::move(plan));
  for (const Place& temp : survey.temp_files())
    draft.say(Verdict::Removed, temp, "a temp file of an interrupted run");
  planned.report.lines = std::move(draft.lines);
  planned.report.warnings = std::move(draft.warnings);
  return planned;
}

}  // namespace hosthook
