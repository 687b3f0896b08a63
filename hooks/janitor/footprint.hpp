#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/pod.hpp"
#include "cluster/workload.hpp"

namespace hosthook::janitor {

/// What an add-on's pod leaves on its node, and where.
///
/// Workers run as root, so this is read only from a pod that has run, and names only directories that this
/// pod could write. A DaemonSet's template proves nothing, since anyone may write one that no node would
/// admit.
struct Footprint {
  std::string name;      ///< Of the installation. For an adopted product, its built-in recipe's.
  bool adopted = false;  ///< It has no installer of ours, and so no manifest.
  std::string recipe;    ///< Its text, or a built-in one's name.
  cluster::WorkerSettings directories;
  std::vector<std::string> aliases;
  bool on_host_network = false;  ///< Only such a pod's recipe is trusted with the node's network.

  /// Whether both are of one installation, although `inject` may have renamed that.
  [[nodiscard]] bool is_related_to(const Footprint& other) const;
  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// Those of a DaemonSet's pod: one for each of our installers, or else one for each built-in product that it
/// runs.
[[nodiscard]] std::vector<Footprint> footprints_of(const cluster::Workload& workload,
                                                   const std::string& daemon_set);

/// Whether the janitor looks after it, when it was given these built-in products.
[[nodiscard]] bool is_wanted(const Footprint& footprint, const std::vector<std::string>& products);

/// A pod as the janitor keeps it.
struct WatchedPod {
  cluster::Pod pod;
  std::shared_ptr<const std::vector<Footprint>> footprints;  ///< Null until it has run.

  [[nodiscard]] static WatchedPod of(const Json& object);
  [[nodiscard]] const std::string& group() const { return pod.node; }
};

}  // namespace hosthook::janitor
