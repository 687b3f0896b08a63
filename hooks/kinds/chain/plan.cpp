// Puts the wanted entries into their configs and takes our other entries out, keeping everyone else's.

#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan_guests.hpp"
#include "kinds/chain/plan_targets.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

using State = ChainedList::State;

void warn_of_plugins_in_parts(BareDraft& draft, const Place& list, const std::vector<ChainEntry>& entries) {
  for (const Place& part : parts_of(draft, list).value_or(std::vector<Place>{})) {
    for (const std::string& type : cni::types_in(part.path.name(), draft.text_or_empty(part.path))) {
      if (std::ranges::count(entries, type, &ChainEntry::type) != 0)
        draft.warnings.push_back(fmt::format(
            "{} calls {} too, so a runtime that loads that file runs it twice", part.given.str(), type));
    }
  }
}

/// Where the entries that stay in a list go, if it will still be there to take them.
std::optional<Spot> current_spot(const BareDraft& draft, const ChainedList& list) {
  if (list.state != State::InPlace && list.state != State::Converted) return std::nullopt;
  auto spot = spot_for(draft, list.state == State::Converted ? list.single.value_or(list.place) : list.place);
  return spot ? std::optional{*std::move(spot)} : std::nullopt;
}

/// Takes our entries out of a list if it `leaves`, and keeps the others' through whatever happens to it.
void plan_other_list(BareDraft& draft, const ChainedList& list, bool leaves) {
  const HostPath& path = list.place.path;
  const bool stuck =
      list.state == State::Unreadable || (!list.present.empty() && draft.survey->disk.at(path).read_only);
  const bool rewritten = draft.edits.contains(path);
  if (stuck && !rewritten) {
    const std::string why = list.why.empty() ? "it is read-only" : list.why;
    if (leaves) draft.say(Verdict::Held, list.place, "the chain entry stays in it: " + why);
  } else if (leaves) {
    rechain(draft, list, current_spot(draft, list), std::vector<ChainEntry>{});
  } else if (rewritten || (list.single && draft.edits.contains(list.single->path))) {
    rechain(draft, list, current_spot(draft, list), std::nullopt);
  }
}

}  // namespace

void ChainKind::release(BareDraft& draft, const Wanted& wanted) {
  draft.mine_after().chain = wanted.chain;
  draft.mine_after().chain_into = wanted.chain_into;
  set_aside_configs_with_guests(draft);
  const auto [targets, left_alone] = choose_targets(draft, wanted);
  // Until there is a config to move them to, our entries stay where they are.
  const bool leaving = wanted.chain.empty() || !targets.empty();
  for (const auto& [path, list] : draft.view.lists) {
    if (targets.contains(path)) continue;
    plan_other_list(draft, list,
                    leaving && !left_alone.contains(path) && draft.mine_after().chained.contains(path));
  }
  for (const auto& [path, target] : targets) {
    warn_of_plugins_in_parts(draft, target.spot.list, target.entries);
    const auto list = draft.view.lists.try_emplace(path, ChainedList{.place = target.spot.list}).first;
    rechain(draft, list->second, target.spot, target.entries);
  }
}

}  // namespace hosthook
