#include "compare/learn.hpp"

#include <algorithm>

namespace hosthook::compare {

Lesson learn_from(const NodeState& before, const NodeState& after, const std::string& node_name) {
  const Comparison comparison = compare_states(before, after);
  Lesson lesson;
  for (const auto& [object, reason] : comparison.unknown) lesson.note_gap(label_of(object), reason);
  for (const std::string& warning : comparison.warnings) lesson.leave_out("Note", warning);
  const std::vector<Difference>& all = comparison.differences;
  const auto first_of_network =
      std::ranges::find_if(all, [](const Difference& each) { return each.object.kind != kFile; });
  learn_files(before, after, {all.begin(), first_of_network}, node_name, lesson);
  learn_network(before, after, {first_of_network, all.end()}, lesson);
  return lesson;
}

}  // namespace hosthook::compare
