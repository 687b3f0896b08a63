#pragma once

#include <functional>

#include "engine/state_lock.hpp"
#include "lifecycle/commands.hpp"
#include "lifecycle/planner.hpp"

namespace hosthook {

using Planner = std::function<Result<Planned>(StoredState stored)>;

/// Under the state lock, plans and applies until a plan goes through, and adds the outcome to `report`.
/// If the node changes under a plan, what was done so far stands and the rest is planned afresh.
[[nodiscard]] Result<> converge(const Node& node, const RunOptions& options, StateLock::Mode mode,
                                const Planner& planner, Report& report);

}  // namespace hosthook
