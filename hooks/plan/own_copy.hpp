#pragma once

#include <optional>

#include "plan/draft.hpp"

namespace hosthook {

inline constexpr unsigned kOwnCopyMode = 0700;

/// Keeps a copy of our binary in `STATE` for as long as a manifest names a package, since that package's last
/// script runs after its files have gone. `program` is the binary that is running, if a package's script runs
/// it.
[[nodiscard]] Result<> plan_own_copy(FinalDraft& draft, const std::optional<Image>& program);

}  // namespace hosthook
