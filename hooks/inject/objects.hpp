#pragma once

#include <vector>

#include "inject/installations.hpp"

/// What `inject` adds. The templates of charts/hosthook define the same objects for Helm, and
/// tests/cli/test_inject_matches_chart.py fails unless a change is made in both places.
///
/// They differ in one way. A post-renderer is not told the release, so here the hook has no `--release` and
/// the Role that reads Helm's record names no namespace. Helm then puts that Role in the release's namespace.
namespace hosthook::inject {

/// The list of the two init containers, as in _includes.tpl.
[[nodiscard]] Json installer_containers(const Installation& installation);
/// The list of the volumes that those mount.
[[nodiscard]] Json installer_volumes(const Installation& installation);
/// The pre-delete hook, as in pre-delete.yaml.
[[nodiscard]] Json hook_job(const Installation& installation);
/// The ConfigMap that says that an uninstall has begun, as in notice.yaml.
[[nodiscard]] Json hook_notice(const Installation& installation);
/// The hook's ServiceAccount, roles and bindings, as in rbac.yaml.
[[nodiscard]] std::vector<Json> hook_rbac(const Installation& installation);

}  // namespace hosthook::inject
