#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "cluster/daemon_set.hpp"
#include "janitor/footprint.hpp"

namespace hosthook::janitor {

/// The nodes on which the janitor saw a DaemonSet's pods run with one footprint, and which it has not
/// cleaned.
struct Sighting {
  cluster::WriterSet set;
  Footprint footprint;
  std::set<std::string> nodes;
  bool is_saved = false;

  /// Of its ConfigMap. It does not depend on the DaemonSet's uid, so one that is replaced keeps its nodes.
  [[nodiscard]] std::string object_name() const;
  [[nodiscard]] bool is_of(const cluster::WriterSet& other) const {
    return set.full_name() == other.full_name();
  }
  void forget(const std::string& node) { is_saved = nodes.erase(node) == 0 && is_saved; }
};

/// All that the janitor knows. Each sighting has a ConfigMap, by which it catches up after its own downtime.
class Memory {
 public:
  /// Leaves out the products that are not wanted, and with a warning whatever is damaged.
  [[nodiscard]] static Result<Memory> load(cluster::Session& session,
                                           const std::vector<std::string>& products);
  /// Writes what has changed, and drops the sightings that have no node left.
  [[nodiscard]] Result<> save(cluster::Session& session, const std::vector<cluster::Owner>& owners);

  /// Notes that a DaemonSet of this name now has this uid and selector.
  void update(const cluster::WriterSet& set);
  /// Notes that its pod runs on a node. That takes the place of an earlier footprint of the same installation
  /// there.
  void note(const cluster::WriterSet& set, const Footprint& footprint, const std::string& node);
  void forget(const cluster::WriterSet& set);

  /// Those with a manifest come first, since adoption spares what a manifest claims.
  std::list<Sighting> sightings;
};

}  // namespace hosthook::janitor
