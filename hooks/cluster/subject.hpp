#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/network_claim.hpp"
#include "cluster/preflight.hpp"
#include "cluster/target.hpp"

namespace hosthook::cluster {

/// What a cleanup is to take off the nodes.
struct Subject {
  std::string name;
  std::string namespace_name;  ///< Where its pods run, or ran.
  Target target;
  std::vector<Owner> owners;           ///< They take along whatever the run leaves in the cluster.
  std::vector<std::string> outsiders;  ///< DaemonSets of others that run the same product.
  std::vector<NetworkClaim> node_marks;
  Release release;
  std::optional<HelmRecord> helm;
  std::string set_aside_id;  ///< If this run is to share one with an earlier run.

  /// Gives the workers the privileges for the network, if a recipe names any. An installer's recipe that we
  /// cannot read names none, and its workers then say that they hold it.
  void allow_for_network();
  [[nodiscard]] std::string why_not_adopted() const;
};

[[nodiscard]] std::string new_set_aside_id(const std::string& name);

/// Changes nothing. A recipe is read here, so that a bad one fails before any writer is stopped.
[[nodiscard]] Result<Subject> find_subject(Session& session, const Uninstall& request);

/// The ServiceAccount of that name as an owner, if there is one.
[[nodiscard]] std::vector<Owner> as_owners(const std::optional<Json>& account);

/// Looks for the DaemonSet that a person probably meant, if the name or the namespace fits none. It adds that
/// to the report with the right command, and tells whether it found one. `command` is the one that was run.
[[nodiscard]] Result<bool> point_to_right_installation(Session& session, const Uninstall& request,
                                                       const Subject& subject, const char* command,
                                                       Report& report);

}  // namespace hosthook::cluster
