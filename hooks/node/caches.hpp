#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cni/config.hpp"
#include "node/node.hpp"

namespace hosthook {

inline constexpr const char* kCniStateDir = "/var/lib/cni";
/// Where the runtime stores each pod's config and result.
[[nodiscard]] inline HostPath results_dir() { return HostPath::literal(kCniStateDir) / "results"; }

/// A config that is stored for a pod, and will be called when that pod is deleted (rule 7).
struct CachedConfig {
  HostPath path;
  std::string replayed_by;   ///< The plugin that will call it; empty for the runtime itself.
  Result<cni::Needs> needs;  ///< An error if the file, or its directory, could not be read.
  cni::Attachment attachment;
  std::int64_t written = 0;  ///< In seconds since 1970.
};

/// Calls `visit` with each plain file in a cache directory, and its text.
using CacheVisitor = std::function<void(const Place&, const Result<std::string>&)>;
[[nodiscard]] Result<> visit_cache_dir(const Node& node, const HostPath& path, const CacheVisitor& visit);

/// Those that a live sandbox will call. Where nobody says which are live, all count.
[[nodiscard]] std::vector<CachedConfig> read_caches(const Node& node);
/// All that the runtime itself has stored, whether or not it would call them.
[[nodiscard]] std::vector<CachedConfig> read_results(const Node& node);

/// Takes out the files of pods that the node's `live_pods` show to be gone. Any doubt keeps a file.
void drop_caches_of_gone_pods(const Node& node, std::vector<CachedConfig>& caches);

}  // namespace hosthook
