#include "plan/set_aside.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/time.hpp"
#include "plan/schedule.hpp"

namespace hosthook {
namespace {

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

/// True if a run that was interrupted got as far as storing these very files, and not just others like them.
bool has_it_all(const SetAside& record, const Draft& draft) {
  const auto is_pending = [&](const AsideItem& stored) {
    const auto [first, last] = draft.aside.equal_range(stored.place.path);
    return std::any_of(first, last, [&](const auto& pending) {
      const AsideItem& item = pending.second.item;
      return item.file.birth.is(stored.file.birth) && item.file.content == stored.file.content &&
             item.repaired_to == stored.repaired_to;
    });
  };
  return std::cmp_equal(std::ranges::count_if(record.items, is_pending), draft.aside.size());
}

}  // namespace

Result<std::string> schedule_set_aside(const Draft& draft, Plan& plan) {
  for (const SetAside& earlier : draft.survey->stored.set_aside) {
    if (earlier.id.starts_with(draft.survey->set_aside_id) && has_it_all(earlier, draft)) return earlier.id;
  }
  std::string id = new_id(*draft.survey, actor(draft));
  const StateLayout& state = draft.survey->dirs.state;
  const Place folder = state.set_aside() / id;
  SetAside record{.id = id, .name = actor(draft), .created = draft.survey->now};
  Stage copies;
  std::set<std::string> copied;
  for (const auto& [path, pending] : draft.aside) {
    const auto& [item, source] = pending;
    record.items.push_back(item);
    if (const auto disk = draft.survey->disk_of(item.place.base)) record.disks[item.place.base] = *disk;
    const Content& content = item.file.content;
    if (content.kind == FileType::File && copied.insert(content.sha256).second) {
      copies.emplace_back(put_in_state(folder / content.sha256, source));
    }
  }
  plan.push_back({MakeDirectory{.place = state.set_aside(), .mode = 0700},
                  MakeDirectory{.place = folder, .mode = 0700}});
  plan.push_back(std::move(copies));
  plan.push_back({TRY(put_record(folder / StateLayout::kRecordName, serialize(record)))});
  return id;
}

bool is_restorable(const Draft& draft) {
  return std::ranges::all_of(draft.aside, [&](const auto& pending) {
    const AsideItem& item = pending.second.item;
    const bool has_room = !draft.exists_after(item.place.path) || !item.repaired_to.empty();
    return has_room && draft.aside.count(item.place.path) == 1;
  });
}

}  // namespace hosthook
