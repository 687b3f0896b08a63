#pragma once

#include <string>
#include <vector>

#include "cluster/target.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::cluster {

/// A Helm release. Its objects need not be in its own namespace.
struct Release {
  std::string name;
  std::string namespace_name;

  /// The one that Helm has marked a live object as part of. Both fields are empty if there is none.
  [[nodiscard]] static Release of(const Json& object);
  friend bool operator==(const Release&, const Release&) = default;
};

/// The DaemonSets, as `NAMESPACE/NAME`, that run a product but are neither the release's nor among
/// `own_writers`. A platform's own copy is one. Files that nobody recorded may be theirs.
[[nodiscard]] Result<std::vector<std::string>> outside_writers(Session& session, const WriterNames& product,
                                                               const Release& release,
                                                               const std::vector<WriterSet>& own_writers);

/// Whether a built-in product has a pod on a node, or one that waits for that node, in any namespace and in
/// any state.
[[nodiscard]] Result<bool> has_a_pod_on(Session& session, const std::string& product,
                                        const std::string& node);

}  // namespace hosthook::cluster
