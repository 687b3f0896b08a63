#pragma once

#include "plan/draft.hpp"

namespace hosthook {

/// What a planner gives. A dry run prints the report; a real run applies the plan first.
struct Planned {
  Plan plan;
  Report report;
  bool again = false;  ///< This plan is not the last: the node has to be observed and planned for once more.
  std::string set_aside_id;  ///< Empty if it sets nothing aside.
  bool restorable = true;    ///< What it sets aside could be put back right away.
};

/// Orders a draft so that a crash after any action leaves a node from which either command ends correctly.
[[nodiscard]] Result<Planned> schedule(FinalDraft draft);

/// A private file in `STATE`.
[[nodiscard]] Put put_in_state(const Place& place, Source source);
/// The same for a manifest or a set-aside record. It fails unless that could be read back with `reserve`
/// bytes to spare (rule 15).
[[nodiscard]] Result<Put> put_record(const Place& place, std::string text, std::size_t reserve = 0);
[[nodiscard]] Remove remove_from_state(const Place& place);

}  // namespace hosthook
