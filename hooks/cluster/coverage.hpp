#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/daemon_set.hpp"
#include "cluster/pod.hpp"

namespace hosthook::cluster {

/// What a DaemonSet has on a node. The later value is the stronger sign that it belongs there.
enum class Presence : std::uint8_t { NoPod, PodIsLeaving, PodIsWaiting, PodHasRun };

[[nodiscard]] Presence presence_of(const Pod& pod);

/// Which nodes a DaemonSet is on. We do not work out what it selects: its pods tell, pending ones included.
struct Coverage {
  WriterSet set;
  std::optional<DaemonSet> live;  ///< The one that has its name now.
  std::map<std::string, Presence> nodes;
  /// True if a node without a pod is not going to get one. A live DaemonSet's own counts must agree with the
  /// pods for that. A deleted one must have left no pod behind that is still meant to run.
  bool is_complete = false;

  /// Takes the pods that its selector matches.
  [[nodiscard]] static Coverage of(WriterSet set, std::optional<DaemonSet> live,
                                   const std::vector<Pod>& pods);
};

/// Asks the API server directly about each.
[[nodiscard]] Result<std::vector<Coverage>> read_coverage(Session& session,
                                                          const std::vector<WriterSet>& sets);

/// The strongest that any of them has there.
[[nodiscard]] Presence presence_on(const std::vector<Coverage>& sets, const std::string& node);
[[nodiscard]] bool all_complete(const std::vector<Coverage>& sets);
/// Says so if a taint keeps any of them from a node. That may pass, so it is no sign that they have left.
[[nodiscard]] std::optional<std::string> why_kept_away(const std::vector<Coverage>& sets,
                                                       const NodeInfo& node);

}  // namespace hosthook::cluster
