#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster/coverage.hpp"

/// Others who run the same product. Files that nobody recorded may be theirs.
namespace hosthook::cluster {

/// The DaemonSets, as `NAMESPACE/NAME`, that run a product but are neither the release's nor among
/// `own_writers`. A platform's own copy is one.
[[nodiscard]] Result<std::vector<std::string>> outside_writers(Session& session, const WriterNames& product,
                                                               const Release& release,
                                                               const std::vector<WriterSet>& own_writers);

/// What a cleanup must not take from under another pod.
struct SameAddOn {
  WriterNames product;
  std::vector<std::string> installations;  ///< Its name and aliases.
  bool adopted = false;
};

/// Those of `nodes` that have such a pod, or one that waits for them, in any namespace. A pod that installs
/// under another name counts only for an adoption, since manifests share their files by themselves.
[[nodiscard]] Result<std::map<std::string, Presence>> nodes_that_run(Session& session,
                                                                     const std::vector<NodeInfo>& nodes,
                                                                     const SameAddOn& what);

/// The row of such a node, which is left alone.
[[nodiscard]] NodeRow row_for_shared(const std::string& node);

/// Whether a built-in product has a pod for a node.
[[nodiscard]] Result<bool> has_a_pod_on(Session& session, const std::string& product,
                                        const std::string& node);

}  // namespace hosthook::cluster
