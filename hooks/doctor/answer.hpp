#pragma once

#include <vector>

#include "doctor/doctor.hpp"

namespace hosthook::doctor {

/// The finding that does the most harm, among those that still stand. Null if there is none.
/// In a dry run, those that would have been repaired stand too.
[[nodiscard]] const Line* worst_finding(const std::vector<Line>& lines, bool dry_run = false);

/// The harm that it does.
[[nodiscard]] Harm worst_harm(const std::vector<Line>& lines);

/// What a finished report means for the pods on its node.
[[nodiscard]] Answer answer_for(const Report& report, const Node& node, const NodeFlags& flags,
                                const Request& request);

}  // namespace hosthook::doctor
