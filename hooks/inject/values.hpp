#pragma once

#include "base/json.hpp"
#include "inject/inject.hpp"

namespace hosthook::inject {

/// The hosthook chart's values: its defaults, then the request's file, then its flags.
/// The file is checked against the chart's schema.
[[nodiscard]] Result<Json> values_for(const Request& request);

}  // namespace hosthook::inject
