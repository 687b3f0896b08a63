#pragma once

#include <set>
#include <string>

#include "compare/state.hpp"
#include "node/node.hpp"

/// Reads a node. What cannot be read becomes part of the state's `unknown` (rule 10).
namespace hosthook::compare {

/// It fails only if there are more files than a snapshot may hold.
[[nodiscard]] Result<NodeState> capture(const Node& node, const std::set<HostPath>& paths);

// Its parts.
[[nodiscard]] Result<> capture_files(const Node& node, NodeState& state);
void capture_network(const Node& node, NodeState& state);
void capture_sysctls(NodeState& state);

/// JSON holds only UTF-8, so any other name is stored with its bytes escaped.
[[nodiscard]] std::string storable(const std::string& name);

}  // namespace hosthook::compare
