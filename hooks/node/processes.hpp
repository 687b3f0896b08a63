#pragma once

#include <optional>
#include <set>
#include <string>

#include "node/node.hpp"

namespace hosthook {

/// The names of the programs that run on the host, and of the scripts that they interpret.
[[nodiscard]] Result<std::set<std::string>> running_programs(const Root& root);

/// What shows that a kubelet runs, if anything does. Distributions build it into programs of other names,
/// so its sockets count too.
[[nodiscard]] Result<std::optional<std::string>> sign_of_kubelet(const Node& node);

}  // namespace hosthook
