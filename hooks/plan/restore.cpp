// Putting back what was set aside. It overwrites nothing but our own unchanged repair (rule 9).

#include <algorithm>
#include <ranges>

#include "base/sha256.hpp"
#include "kinds/generated/plan_age.hpp"
#include "plan/advice.hpp"
#include "plan/loading.hpp"
#include "plan/planners.hpp"

namespace hosthook {
namespace {

Failure obstacle(std::string why) { return fail(Errc::Obstructed, {}, std::move(why)); }

/// The warrant to put the item in its place, or why it cannot go there.
Result<Warrant> way_back(const Draft& draft, const View& bare, const AsideItem& item) {
  const Seen& seen = draft.view.at(item.place.path);
  if (auto doubt = draft.survey->doubt("", item.place)) return obstacle(*doubt);
  if (seen.read_only) return obstacle("that place is read-only");
  for (const Place& dir : draft.survey->disk.lineage(item.place)) {
    const Seen& above = draft.view.at(dir.path);
    if (!above.absent() && !above.is(FileType::Directory))
      return obstacle(dir.path.str() + " is not a directory");
  }
  if (!draft.edits.contains(item.place.path)) {
    // A config that chaining has turned into a list still has its name, and other installations' entries do
    // not make ours somebody else's.
    const Seen& unchained = bare.at(item.place.path);
    if (seen.absent() && unchained.absent()) return Warrant::nothing_there();
    for (const Seen* form : {&seen, &unchained}) {
      const auto ours = Warrant::we_wrote(form->file.content, {Content{.sha256 = item.repaired_to}});
      if (ours && form->is(FileType::File)) return *ours;
    }
  }
  return obstacle("something else is there now");
}

/// True for a directory that an interrupted restore has made, and not yet given its owner and attributes.
bool is_half_restored(const Survey& survey, const AsideItem& item) {
  const Seen& seen = survey.disk.at(item.place.path);
  if (!seen.is(FileType::Directory) || seen.file.content != item.file.content) return false;
  const auto& names = survey.disk.listings.at(item.place.path);
  return names && names->empty();
}

/// Tells whether the item is, or will be, back in its place.
bool put_back(Draft& draft, const View& bare, const SetAside& record, const AsideItem& item) {
  const Place folder = draft.survey->dirs.state.set_aside() / record.id;
  const Place& place = item.place;
  const auto& [content, attributes, birth] = item.file;
  const Seen& seen = draft.view.at(place.path);
  if (const auto disk = record.disks.find(place.base);
      disk != record.disks.end() && draft.survey->disk.bases.at(place.base).on_disk != disk->second) {
    draft.say(Verdict::Blocked, place, "the disk that it came from is not mounted; it stays set aside");
    return false;
  }
  if (is_half_restored(*draft.survey, item)) {
    draft.new_directories[place.path] = {.place = place, .mode = content.mode, .attributes = attributes};
    draft.say(Verdict::Restored, place);
    return true;
  }
  if (seen.present() && seen.file.content.same_bytes(content) && !draft.edits.contains(place.path)) {
    if (seen.movable()) note_restored(draft, place.path, content);
    draft.say(Verdict::Unchanged, place, "it is already there");
    return true;
  }
  const auto source = draft.survey->stored_copy(folder, content);
  const auto warrant =
      source ? way_back(draft, bare, item) : obstacle("its stored copy is missing or damaged");
  if (!warrant || !source) {
    draft.say(Verdict::Blocked, place, warrant.error().cause + "; it stays set aside");
    return false;
  }
  for (const Place& dir : draft.survey->disk.lineage(place)) {
    if (draft.view.at(dir.path).absent() &&
        draft.new_directories.try_emplace(dir.path, MakeDirectory{.place = dir}).second) {
      draft.say(Verdict::Created, dir, "directory");
    }
  }
  if (content.kind == FileType::Directory) {
    draft.new_directories[place.path] = {.place = place, .mode = content.mode, .attributes = attributes};
  } else {
    draft.edit({.place = place,
                .image = Image{.content = content, .source = *source, .attributes = attributes},
                .warrant = *warrant});
    note_restored(draft, place.path, content);
  }
  draft.say(Verdict::Restored, place);
  return true;
}

/// Shrinks a record to `rest`, then removes the copies that it no longer names.
void schedule_record(const Survey& survey, const SetAside& rest, Plan& plan) {
  const Place folder = survey.dirs.state.set_aside() / rest.id;
  const Place record = folder / StateLayout::kRecordName;
  plan.push_back(
      {rest.items.empty() ? Action{remove_from_state(record)} : put_in_state(record, serialize(rest))});
  std::set<std::string> needed;
  for (const AsideItem& item : rest.items) needed.insert(item.file.content.sha256);
  Stage spent;
  bool empty = rest.items.empty();
  for (const std::string& name : survey.disk.listings.at(folder.path).value_or(std::vector<std::string>{})) {
    if (is_sha256(name) && !needed.contains(name)) spent.emplace_back(remove_from_state(folder / name));
    if (!is_sha256(name) && name != StateLayout::kRecordName && !name.starts_with(survey.temp_prefix))
      empty = false;
  }
  plan.push_back(std::move(spent));
  if (empty) plan.push_back({RemoveDirectory{.place = folder}});
}

}  // namespace

StoredSet listing_of(const SetAside& record) {
  StoredSet set{.id = record.id, .name = record.name, .created = record.created};
  for (const AsideItem& item : record.items) {
    set.lines.push_back({.verdict = Verdict::Stored, .place = item.place, .reason = item.reason});
  }
  return set;
}

Result<Planned> plan_restore(const Survey& survey, const SetAside& record) {
  FinalDraft draft{survey};
  const View bare{survey, survey.stored.ledger};
  SetAside rest = record;
  std::ranges::stable_sort(rest.items, {}, [](const AsideItem& item) { return item.place.path; });
  for (const AsideItem& item : std::exchange(rest.items, {})) {
    if (!put_back(draft, bare, record, item)) rest.items.push_back(item);
  }
  for (const auto& [path, edit] : draft.edits) {
    // Any other directory may have files with the names of configs, as /etc/sysctl.d does.
    const bool is_in_a_net_dir = path.parent() == survey.dirs.net.path ||
                                 std::ranges::count(survey.dirs.other_nets, path.parent(), &Place::path) != 0;
    if (is_in_a_net_dir && survey.is_config(path)) warn_about_config(draft, edit.place, {});
  }
  const auto configs = configs_in_runtime_order(draft, survey.dirs.net).value_or(std::vector<Place>{});
  if (!configs.empty() && draft.edits.contains(configs.front().path) && draft.warnings.empty()) {
    draft.warnings.push_back(
        configs.front().given.str() +
        " is the config that new pods use again; they may fail if its add-on does not run");
  }

  Stage times;  // Filling a directory has moved its times on.
  for (const auto& [path, make] : draft.new_directories | std::views::reverse) {
    if (!make.attributes) continue;
    const FileState state{.content = {.kind = FileType::Directory, .mode = make.mode},
                          .attributes = *make.attributes};
    times.emplace_back(SetDirectoryAttributes{.place = make.place, .state = state});
  }
  draft.after_files.push_back(std::move(times));
  if (rest.items.size() != record.items.size()) schedule_record(survey, rest, draft.after_record);
  return schedule(std::move(draft));
}

Result<Planned> plan_discard(const Survey& survey, const SetAside& record) {
  FinalDraft draft{survey};
  schedule_record(survey, {.id = record.id}, draft.after_record);
  for (const AsideItem& item : record.items) draft.say(Verdict::Discarded, item.place, item.reason);
  return schedule(std::move(draft));
}

}  // namespace hosthook
