#pragma once

#include <string>

#include "compare/differences.hpp"
#include "compare/lesson.hpp"

/// Finds out what a product has put on a node. In doubt a thing is left out, since an uninstall removes
/// whatever the recipe claims.
namespace hosthook::compare {

/// From what has appeared. `node_name` is empty unless the node is a cluster's.
[[nodiscard]] Lesson learn_from(const NodeState& before, const NodeState& after,
                                const std::string& node_name = {});

/// From a plugin that is there already. Empty if the node has neither its binary nor a config that calls it.
[[nodiscard]] std::optional<Lesson> learn_plugin(const NodeState& state, const std::string& plugin);

// The parts of `learn_from`.
void learn_files(const NodeState& before, const NodeState& after, const std::vector<Difference>& differences,
                 const std::string& node_name, Lesson& lesson);
void learn_network(const NodeState& before, const NodeState& after,
                   const std::vector<Difference>& differences, Lesson& lesson);

}  // namespace hosthook::compare
