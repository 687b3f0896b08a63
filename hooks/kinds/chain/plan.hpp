#pragma once

#include <vector>

#include "plan/draft.hpp"

namespace hosthook {

/// Names the configs from which an adopted product's entries could not be taken, or that could not be read
/// (rule 10).
void report_entries_left(FinalDraft& draft, const std::vector<ChainEntry>& described);

}  // namespace hosthook
