#pragma once

#include <list>
#include <string>
#include <vector>

#include "cluster/fan_out.hpp"
#include "cluster/pod.hpp"
#include "cluster/preflight.hpp"
#include "kube/request_pool.hpp"

namespace hosthook::cluster {

/// The pods that keep writing a product's files.
///
/// They are stopped a node at a time: a writer's token dies with its pod, so stopping them all first
/// would itself be the outage. Only the pods of a DaemonSet that we have detached are ever deleted.
class Writers {
 public:
  explicit Writers(Session& session) : session_{&session}, requests_{session.api} {}

  /// What it takes to see these and their pods, in whichever namespaces they are.
  [[nodiscard]] static std::vector<Permission> permissions_to_watch(const std::vector<WriterSet>& sets);
  [[nodiscard]] static std::vector<Permission> permissions_to_detach(const std::vector<WriterSet>& sets,
                                                                     bool with_owner);

  /// Follows the pods of a DaemonSet that is to stay.
  [[nodiscard]] Result<> watch(const WriterSet& set);
  /// Deletes a DaemonSet but leaves its pods running, with `owners` to take them along in the end.
  /// A DaemonSet that comes back, as in a rollback, takes its pods back without a restart.
  /// Tells whether it was still there.
  [[nodiscard]] Result<bool> detach(const WriterSet& set, const std::vector<Owner>& owners);
  /// `detach` may put off giving the pods their owners. This does it for those that were not stopped.
  [[nodiscard]] Result<> hand_over_the_rest();
  /// Waits until the DaemonSets are really gone, so that a rollback makes them anew.
  void await_detached();
  /// The first of the DaemonSets that we detached which has been made again, if any has.
  [[nodiscard]] Result<std::optional<WriterSet>> find_returned();

  /// Deletes the writers on a node, each only once, and tells whether all have stopped.
  [[nodiscard]] Result<Readiness> stop(const std::string& node);
  /// Deletes every writer that is left, such as one that waits for a virtual node.
  [[nodiscard]] Result<> stop_all();
  /// Waits until the API server has taken every deletion.
  [[nodiscard]] Result<> finish() { return requests_.finish(); }
  /// The uid of every writer that `stop` has met on a node.
  [[nodiscard]] const std::vector<std::string>& met(const std::string& node) { return met_[node]; }

 private:
  struct Followed {
    Followed(Session& session, const WriterSet& of) : set{of}, pods{session.api, of.pods(), of.selector} {}

    /// A pod with the set's labels that some other controller runs is not ours to stop.
    [[nodiscard]] bool may_stop(const Pod& pod) const {
      return detached && (pod.controller.empty() || pod.controller == set.uid);
    }

    WriterSet set;
    PodWatch pods;
    bool detached = false;
    bool must_stay_gone = false;      ///< Not so if another DaemonSet had its name before this run.
    std::vector<Owner> later_owners;  ///< Those that its pods have yet to get.
  };

  /// Returns the names of the set's objects of that kind.
  [[nodiscard]] Result<std::vector<std::string>> names_of(const kube::Resource& resource,
                                                          const WriterSet& set);
  [[nodiscard]] Result<> hand_over(const kube::Resource& resource, const std::vector<std::string>& names,
                                   const std::vector<Owner>& owners);
  void stop_once(const WriterSet& set, const Pod& pod);

  Session* session_;
  kube::RequestPool requests_;
  std::list<Followed> followed_;
  std::map<std::string, std::vector<std::string>> met_;
};

}  // namespace hosthook::cluster
