#pragma once

#include <string>

#include "engine/report.hpp"

namespace hosthook {

/// Aligned columns, a line a path, ending with the summary. The error itself goes to the log.
[[nodiscard]] std::string render_text(const Report& report, bool colour);
[[nodiscard]] std::string render_json(const Report& report);

}  // namespace hosthook
