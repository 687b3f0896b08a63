#pragma once

#include <string>
#include <string_view>

#include "compare/state.hpp"

/// Snapshots as JSON, with one item on each line.
namespace hosthook::compare {

/// These fail if the text would be too large to read back (rule 15).
[[nodiscard]] Result<std::string> serialize(const NodeState& state);
[[nodiscard]] Result<std::string> serialize(const ClusterState& state);
/// That failure for a cluster, for a caller who can tell it early.
[[nodiscard]] Failure too_many_nodes();

/// An error has only its `cause`, and perhaps a `remedy`.
[[nodiscard]] Result<NodeState> parse_node_state(std::string_view text);
[[nodiscard]] Result<ClusterState> parse_cluster_state(std::string_view text);

/// The same for a file that the user named.
[[nodiscard]] Result<NodeState> load_node_state(const std::string& file);
[[nodiscard]] Result<ClusterState> load_cluster_state(const std::string& file);

}  // namespace hosthook::compare
