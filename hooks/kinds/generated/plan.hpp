#pragma once

#include <optional>
#include <set>
#include <string>

#include "plan/draft.hpp"

namespace hosthook {

/// The installation in `ledger` that placed or generates this file, or chained one of these entries into it.
[[nodiscard]] std::optional<std::string> recorded_owner(const Draft& draft, const Ledger& ledger,
                                                        const Place& place,
                                                        const std::set<std::string>& entries);
/// Where the product wrote a file at a wanted path, records it as a file of ours, which the recipe may now
/// replace.
void claim_generated_files(BareDraft& draft, const Wanted& wanted);

}  // namespace hosthook
