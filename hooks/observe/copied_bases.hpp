#pragma once

#include <vector>

#include "plan/survey.hpp"

namespace hosthook {

/// The recorded bases in whose place the node now uses another directory, which is younger and has most of
/// the same names in it. Each kind then decides, entry by entry, what there is a copy of its own.
[[nodiscard]] std::vector<CopiedBase> find_copied_bases(const Node& node, const Ledger& ledger);

}  // namespace hosthook
