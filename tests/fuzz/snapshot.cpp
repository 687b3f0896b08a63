// A snapshot, and all that `diff` and `learn` then do with it.

#include "cluster/worker_recipe.hpp"
#include "compare/codec.hpp"
#include "compare/learn.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {

bool snapshot(const std::string& input) {
  if (compare::parse_cluster_state(input)) return true;
  const auto state = compare::parse_node_state(input);
  if (!state) return false;
  const auto again = compare::serialize(*state).and_then(compare::parse_node_state);
  check(again.has_value(), "what we write can be read");
  check(compare::compare_states(*state, *again).differences.empty(),
        "a snapshot does not differ from itself");
  check(compare::learn_from(*state, *again).entries.empty(), "nothing that was there before is claimed");

  compare::NodeState bare = *state;
  bare.items.clear();
  check(compare::compare_states(*state, bare).lines().size() >= state->unknown.size(),
        "what is unknown is reported");
  for (const auto& lesson :
       {std::optional{compare::learn_from(bare, *state)}, compare::learn_plugin(*state, "demo")}) {
    const auto text = compare::recipe_text(lesson.value_or(compare::Lesson{}), "demo");
    check(!text || cluster::recipe_for({}, *text, "learnt").has_value(), "a learnt recipe can be used");
  }
  return true;
}

}  // namespace hosthook::fuzz
