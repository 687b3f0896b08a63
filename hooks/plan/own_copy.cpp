#include "plan/own_copy.hpp"

#include <algorithm>

#include "plan/schedule.hpp"

namespace hosthook {
namespace {

bool will_have_packages(const Draft& draft) {
  return std::ranges::any_of(
      draft.after, [](const auto& item) { return item.second.package && !item.second.is_finished(); });
}

}  // namespace

Result<> plan_own_copy(FinalDraft& draft, const std::optional<Image>& program) {
  const Place place = draft.survey->dirs.state.own_copy();
  const Seen& seen = draft.survey->disk.at(place.path);
  const bool recorded = has_packages(draft.survey->stored.ledger);
  if (!program && !recorded) return {};

  // A run that was killed before the first manifest, or after the last, has left a copy that nothing records.
  const bool same_program = program && seen.present() && seen.file.content.same_bytes(program->content);
  const bool private_file = seen.is(FileType::File) && seen.file.content.mode == kOwnCopyMode;
  const bool ours = private_file && (recorded || same_program);
  if (!will_have_packages(draft)) {
    if (ours) draft.after_record.push_back({remove_from_state(place)});
    return {};
  }
  if (!program || same_program || draft.goal != Goal::Install) return {};

  if (seen.blocked()) return Failure{*seen.obstacle};
  if (seen.present() && !private_file) {
    return fail(Errc::BadInput,
                "cannot keep a copy of hosthook at " + place.given.str() + "; nothing was changed",
                "something of that name is there already, and hosthook did not write it",
                "move it away, or give --state-dir a directory of its own");
  }
  Put copy{.place = place, .image = *program, .warrant = Warrant::our_own_name()};
  if (seen.present() && !ours) {
    const std::string reason = "it has the name of hosthook's own copy, but no record lists it, so it stays";
    copy.warrant = draft.set_aside(place, draft.view.image(place), reason);
    copy.expected = {.content = seen.file.content, .stamp = seen.stamp};
    draft.say(Verdict::SetAside, place, reason);
  }
  draft.before_record.push_back({std::move(copy)});
  return {};
}

}  // namespace hosthook
