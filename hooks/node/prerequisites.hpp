#pragma once

#include <optional>
#include <string>

#include "base/prerequisite.hpp"
#include "host/root.hpp"

namespace hosthook {

/// Says "is missing" or "refuses connections", or nothing if it is met. An error means that we cannot tell.
/// A port is tried in the network of this process.
[[nodiscard]] Result<std::optional<std::string>> fault_of(const Root& root, const Prerequisite& needed);

[[nodiscard]] inline bool is_met(const Root& root, const Prerequisite& needed) {
  const auto fault = fault_of(root, needed);
  return fault && !*fault;
}

}  // namespace hosthook
