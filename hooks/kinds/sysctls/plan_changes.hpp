#pragma once

#include <vector>

#include "kinds/sysctls/host.hpp"
#include "plan/draft.hpp"

namespace hosthook {

/// Makes these changes, although one key may overwrite another, or limit what it can be. A value that an
/// installation has set stays as it is.
[[nodiscard]] Stage stage_of_sysctls(const FinalDraft& draft, std::vector<sysctl::Change> changes);

}  // namespace hosthook
