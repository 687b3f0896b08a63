#pragma once

#include <map>

#include "lifecycle/draft.hpp"
#include "lifecycle/planner.hpp"

namespace hosthook {

/// Orders a draft so that a crash after any action leaves a node from which either command ends correctly.
/// `first` comes before any other change.
[[nodiscard]] Planned schedule(Draft draft, const std::optional<Put>& first = {});

/// Appends the stages that change the node itself, in the order of rule 3.
void schedule_edits(const Draft& draft, Plan& plan);

/// A private file in `STATE`.
[[nodiscard]] Put put_in_state(const Place& place, Source source);

/// The stages that come first in any run that changes something: they remove what a killed run left
/// half-written, and make durable what it finished.
[[nodiscard]] Plan recovery(const Survey& survey, bool changes_follow);

}  // namespace hosthook
