#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cri/runtime.hpp"
#include "node/node.hpp"

namespace hosthook {

/// What the node's container runtimes hold. Every known socket is asked, unless the user named one, since
/// the kubelet's config may be stale and an idle runtime may sit beside the real one.
struct Census {
  struct Holder {
    cri::Runtime runtime;
    cri::Listing listing;
  };
  std::vector<Holder> holders;
  /// Runtimes that may hold pods, and did not say (rule 10).
  std::map<HostPath, Error> silent;

  [[nodiscard]] bool complete() const { return !holders.empty() && silent.empty(); }
  [[nodiscard]] std::vector<const cri::Sandbox*> sandboxes() const;
};

/// How long a command that can do without the runtime waits for each of its answers.
inline constexpr Duration kBriefly = std::chrono::seconds{3};

/// A dead socket is silent, unless the pods are at another. Those that `had_pods` earlier in this run have to
/// answer, since containers outlive a runtime that crashes or is stopped.
[[nodiscard]] Census take_census(const Node& node, Duration timeout, const std::set<HostPath>& had_pods = {});

/// A pod that is not on the host's network, and what set its network up, if that is known.
struct NetworkedPod {
  std::string name;
  std::set<std::string> networks;
  std::set<std::string> plugins;
  bool replayed = false;  ///< Its runtime is CRI-O, which can stop it with no config in the net dir.
};
/// From the runtime, or without one from the CNI cache.
[[nodiscard]] std::vector<NetworkedPod> networked_pods(const Node& node);

}  // namespace hosthook
