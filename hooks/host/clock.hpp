#pragma once

#include "base/file_state.hpp"

namespace hosthook {

[[nodiscard]] Timestamp clock_now();

/// Waits, for a few milliseconds at most, until any new file would get a later time than this one.
///
/// Files are dated by a clock that moves in ticks, so one that is made just after a moment can look older
/// than it.
void outlast(const Timestamp& moment);

}  // namespace hosthook
