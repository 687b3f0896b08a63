#pragma once

#include <string>

#include "engine/report.hpp"

namespace hosthook {

/// Aligned columns, a line for each path or node. The error and the summary are printed after it.
[[nodiscard]] std::string render_text(const Report& report, bool colour);
[[nodiscard]] std::string render_json(const Report& report);

}  // namespace hosthook
