#pragma once

#include "node/stored_state.hpp"

namespace hosthook {

/// Finds each recorded base on the node as it is now. A manifest follows a base that has another path, and
/// `stored` gains a doubt about each base that cannot be seen from here.
[[nodiscard]] Result<> find_bases(const Node& node, StoredState& stored);

}  // namespace hosthook
