#pragma once

#include <string>

#include "plan/survey.hpp"

namespace hosthook {

/// Whether the watcher that installed `wanted` may still write. It may not once a newer install or any
/// uninstall has begun (rule 14).
[[nodiscard]] bool is_still_watched(const Manifest& manifest, const Wanted& wanted, const std::string& writer,
                                    const std::string& payload_hash);

}  // namespace hosthook
