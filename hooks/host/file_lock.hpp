#pragma once

#include <optional>

#include "host/root.hpp"

namespace hosthook {

/// The process that holds an `fcntl` lock on a file, as dpkg and rpm do. Empty if none does, or if there is
/// no such file. Not above 0 for one that cannot be named from this PID namespace.
[[nodiscard]] Result<std::optional<int>> lock_holder(const Root& root, const HostPath& path);

}  // namespace hosthook
