#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/session.hpp"

/// The checks that come before any change.
namespace hosthook::cluster {

struct Permission {
  kube::Resource resource;
  std::vector<std::string> verbs;
  std::string name;  ///< Of the one object, if that is enough.
};

/// What it takes to run a worker on each node.
[[nodiscard]] std::vector<Permission> permissions_for_workers(const Session& session);

/// Names every one that is missing.
[[nodiscard]] Result<> check_permissions(Session& session, const std::vector<Permission>& needed);

/// Tries a Pod by a server-side dry run, and returns it as it would be admitted. A Job would pass with only a
/// warning.
[[nodiscard]] Result<Json> check_admission(Session& session, const std::string& namespace_name, Json pod);

struct HelmRecord {
  long revision = 0;
  std::string status;
  std::string namespace_name;
};

/// The latest record of a release. It reads only labels, never a release's content.
[[nodiscard]] Result<std::optional<HelmRecord>> helm_record(Session& session, const std::string& release,
                                                            const std::string& namespace_name);

/// A hook's Job also runs when it is applied as an ordinary object, so it acts only if Helm says that
/// the release is being uninstalled.
[[nodiscard]] Result<> check_helm_is_uninstalling(const std::optional<HelmRecord>& record,
                                                  const std::string& release);

}  // namespace hosthook::cluster
