#pragma once

#include <list>
#include <string>
#include <vector>

#include "cluster/pod_watch.hpp"
#include "cluster/preflight.hpp"
#include "cluster/target.hpp"

namespace hosthook::cluster {

/// The pods that keep writing a product's files.
///
/// They are stopped a node at a time: a writer's token dies with its pod, so stopping them all first
/// would itself be the outage.
class Writers {
 public:
  explicit Writers(Session& session) : session_{&session} {}

  /// What it takes to detach and stop these, in whichever namespaces they are.
  [[nodiscard]] static std::vector<Permission> permissions(const std::vector<WriterSet>& sets,
                                                           bool with_owner);

  /// Deletes the DaemonSets but leaves their pods running, with `owners` to take them along in the end.
  /// A DaemonSet that comes back, as in a rollback, takes its pods back without a restart.
  [[nodiscard]] Result<> detach(const std::vector<WriterSet>& sets, const std::vector<Owner>& owners);
  /// Waits until the DaemonSets are really gone, so that a rollback makes them anew.
  void await_detached();

  /// Deletes the writers on a node, each only once, and tells whether all have stopped.
  [[nodiscard]] Result<bool> stop(const std::string& node);
  /// The uid of every writer that `stop` has met on a node.
  [[nodiscard]] const std::vector<std::string>& met(const std::string& node) { return met_[node]; }

 private:
  /// Returns the names of the set's objects of that kind.
  [[nodiscard]] Result<std::vector<std::string>> hand_over(const kube::Resource& resource,
                                                           const WriterSet& set,
                                                           const std::vector<Owner>& owners);

  Session* session_;
  std::vector<WriterSet> sets_;
  std::list<PodWatch> watches_;
  std::map<std::string, std::vector<std::string>> met_;
};

}  // namespace hosthook::cluster
