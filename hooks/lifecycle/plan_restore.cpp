// Putting back what was set aside. It overwrites nothing but our own unchanged repair (rule 9).

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/sha256.hpp"
#include "lifecycle/planner.hpp"
#include "lifecycle/schedule.hpp"
#include "lifecycle/steps.hpp"

namespace hosthook {
namespace {

/// Why the item cannot go back, if it cannot.
std::optional<std::string> obstacle_to(const Draft& draft, const AsideItem& item) {
  const Seen& seen = draft.view.at(item.place.path);
  if (auto doubt = draft.node->doubt("", item.place)) return doubt;
  if (seen.read_only) return "that place is read-only";
  for (const Place& dir : draft.node->disk.lineage(item.place)) {
    const Seen& above = draft.view.at(dir.path);
    if (!above.absent() && !above.is(Kind::Directory)) return dir.path.str() + " is not a directory";
  }
  const bool our_repair = seen.is(Kind::File) && seen.file.content.sha256 == item.repaired_to;
  if (draft.edits.contains(item.place.path) || (seen.present() && !our_repair))
    return "something else is there now";
  return std::nullopt;
}

/// Tells whether the item is, or will be, back in its place.
bool put_back(Draft& draft, const Place& folder, const AsideItem& item) {
  const Place& place = item.place;
  const auto& [content, attributes] = item.file;
  const Seen& seen = draft.view.at(place.path);
  if (seen.present() && seen.file.content.same_bytes(content) && !draft.edits.contains(place.path)) {
    draft.say(Verdict::Unchanged, place, "it is already there");
    return true;
  }
  const auto source = draft.node->stored_copy(folder, content);
  const auto obstacle = source ? obstacle_to(draft, item) : "its stored copy is missing or damaged";
  if (obstacle || !source) {
    draft.say(Verdict::Blocked, place, obstacle.value_or("") + "; it stays set aside");
    return false;
  }
  for (const Place& dir : draft.node->disk.lineage(place)) {
    if (draft.view.at(dir.path).absent() &&
        draft.new_directories.try_emplace(dir.path, MakeDirectory{.place = dir}).second) {
      draft.say(Verdict::Created, dir, "directory");
    }
  }
  if (content.kind == Kind::Directory) {
    draft.new_directories[place.path] = {.place = place, .mode = content.mode, .attributes = attributes};
  } else {
    draft.edits[place.path] = {
        .place = place, .image = Image{.content = content, .source = *source, .attributes = attributes}};
  }
  draft.say(Verdict::Restored, place);
  return true;
}

/// Shrinks a record to `rest`, then removes the copies that it no longer names.
void schedule_record(const Survey& survey, const SetAside& rest, Plan& plan) {
  const Place folder = survey.dirs.state.set_aside() / rest.id;
  const Place record = folder / StateLayout::kRecordName;
  plan.push_back({rest.items.empty() ? Action{Remove{.place = record, .guard = ExpectAnything{}}}
                                     : put_in_state(record, serialize(rest))});
  std::set<std::string> needed;
  for (const AsideItem& item : rest.items) needed.insert(item.file.content.sha256);
  Stage spent;
  bool empty = rest.items.empty();
  for (const std::string& name : survey.disk.listings.at(folder.path).value_or(std::vector<std::string>{})) {
    if (is_sha256(name) && !needed.contains(name))
      spent.emplace_back(Remove{.place = folder / name, .guard = ExpectAnything{}});
    if (!is_sha256(name) && name != StateLayout::kRecordName && !name.starts_with(survey.temp_prefix))
      empty = false;
  }
  plan.push_back(std::move(spent));
  if (empty) plan.push_back({RemoveDirectory{.place = folder}});
}

}  // namespace

Section describe(const SetAside& record) {
  Section section{.name = record.id, .state = record.name, .time = record.created};
  for (const AsideItem& item : record.items) {
    section.lines.push_back({.verdict = Verdict::Stored, .place = item.place, .reason = item.reason});
  }
  return section;
}

Planned plan_restore(const Survey& survey, const SetAside& record) {
  const Manifest nobody{.bin_dir = survey.dirs.bin, .net_dir = survey.dirs.net};
  Draft draft{survey, "", {{"", nobody}}};
  SetAside rest = record;
  std::ranges::stable_sort(rest.items, {}, [](const AsideItem& item) { return item.place.path; });
  const Place folder = survey.dirs.state.set_aside() / record.id;
  for (const AsideItem& item : std::exchange(rest.items, {})) {
    if (!put_back(draft, folder, item)) rest.items.push_back(item);
  }
  for (const auto& [path, edit] : draft.edits) {
    const auto text = survey.is_config(path) ? draft.text_after(path) : std::nullopt;
    if (text && *text) warn_about_config(draft, edit.place, **text);
  }

  Planned planned;
  planned.plan = recovery(survey, true);
  schedule_edits(draft, planned.plan);
  Stage times;  // Filling a directory has moved its times on.
  for (const auto& [path, make] : draft.new_directories | std::views::reverse) {
    if (!make.attributes) continue;
    const FileState state{.content = {.kind = Kind::Directory, .mode = make.mode},
                          .attributes = *make.attributes};
    times.emplace_back(SetDirectoryAttributes{.place = make.place, .state = state});
  }
  planned.plan.push_back(std::move(times));
  if (rest.items.size() != record.items.size()) schedule_record(survey, rest, planned.plan);
  planned.report.lines = std::move(draft.lines);
  planned.report.warnings = std::move(draft.warnings);
  return planned;
}

Planned plan_discard(const Survey& survey, const SetAside& record) {
  Planned planned;
  planned.plan = recovery(survey, true);
  schedule_record(survey, {.id = record.id}, planned.plan);
  planned.report.lines = describe(record).lines;
  for (Line& line : planned.report.lines) line.verdict = Verdict::Discarded;
  return planned;
}

}  // namespace hosthook
