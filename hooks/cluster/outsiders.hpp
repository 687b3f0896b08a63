#pragma once

#include <functional>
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

/// Those of `nodes` that have a pod which `matches`, or one that waits for them, in any namespace.
[[nodiscard]] Result<std::set<std::string>> nodes_with_a_pod(Session& session,
                                                             const std::set<std::string>& nodes,
                                                             const std::function<bool(const Json&)>& matches);

/// Whether a pod is this product's.
[[nodiscard]] bool is_pod_of(const WriterNames& product, const Json& pod);

/// Whether a built-in product has a pod for a node.
[[nodiscard]] Result<bool> has_a_pod_on(Session& session, const std::string& product,
                                        const std::string& node);

}  // namespace hosthook::cluster
