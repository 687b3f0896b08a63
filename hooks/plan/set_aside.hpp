#pragma once

#include <string>

#include "plan/draft.hpp"

namespace hosthook {

/// Adds the stages that store what a draft sets aside: the copies first and the record last. Returns the
/// record's id.
///
/// Each record has all that its run set aside, so it can be restored whatever becomes of any other.
[[nodiscard]] Result<std::string> schedule_set_aside(const Draft& draft, Plan& plan);

/// True if nothing that the draft leaves on the node would be in the way of `restore`.
[[nodiscard]] bool is_restorable(const Draft& draft);

}  // namespace hosthook
