#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/daemon_set.hpp"

/// Others who run the same product. Files that nobody recorded may be theirs.
namespace hosthook::cluster {

/// The DaemonSets, as `NAMESPACE/NAME`, that run a product but are neither the release's nor among
/// `own_writers`. A platform's own copy is one.
[[nodiscard]] Result<std::vector<std::string>> outside_writers(Session& session, const WriterNames& product,
                                                               const Release& release,
                                                               const std::vector<WriterSet>& own_writers);

/// Those of `nodes` that have a pod, or one that waits for them, in any namespace, which runs the product or
/// has our installer for one of these names.
[[nodiscard]] Result<std::set<std::string>> nodes_that_run(Session& session,
                                                           const std::vector<NodeInfo>& nodes,
                                                           const WriterNames& product,
                                                           const std::vector<std::string>& installations);

/// The row of such a node, which is left alone.
[[nodiscard]] NodeRow row_for_shared(const std::string& node);

/// Whether a built-in product has a pod for a node.
[[nodiscard]] Result<bool> has_a_pod_on(Session& session, const std::string& product,
                                        const std::string& node);

}  // namespace hosthook::cluster
