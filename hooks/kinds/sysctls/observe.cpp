#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {
namespace {

Result<sysctl::Reading> observe_sysctl(const Surveyor& surveyor, const HostPath& path) {
  const Node& node = *surveyor.node;
  const auto unseen = [](std::string why) { return fail(Errc::Obstructed, {}, std::move(why)); };
  if (surveyor.focus.spare_network) return unseen("this run leaves the network alone");
  if (!node.host_sysctls)
    return unseen(
        "the node's sysctls cannot be seen from here; give --host-network, or give a pod hostNetwork");
  if (!node.root.is_own() && sysctl::is_a_containers_own(path))
    return unseen("a container has its own value of this key, so run on the node itself");
  if (const auto& boot = surveyor.survey.boot; !boot)
    return unseen(boot.error().what + ": " + boot.error().cause);
  return sysctl::read(node.root, path);
}

}  // namespace

Result<> SysctlsKind::locate(const Payload& payload, Locator& /*locator*/, Wishes& wishes) {
  wishes.sysctls = payload.recipe.sysctls;
  return {};
}

Result<> SysctlsKind::observe(Surveyor& surveyor) {
  std::set<HostPath> paths;
  for (const auto& [path, value] : surveyor.wanted->sysctls) paths.insert(path);
  for (const Manifest* manifest : surveyor.manifests) {
    for (const auto& [path, entry] : manifest->sysctls) paths.insert(path);
  }
  // The kernel may overwrite the key of another installation along with one of these.
  for (const HostPath& path : std::set<HostPath>{paths}) {
    for (const auto& [name, manifest] : surveyor.survey.stored.ledger) {
      for (const auto& [other, entry] : manifest.sysctls) {
        if (sysctl::overwrites(path, other)) paths.insert(other);
      }
    }
  }
  if (!paths.empty()) surveyor.survey.boot = sysctl::current_boot();
  for (const HostPath& path : paths) surveyor.survey.sysctls.emplace(path, observe_sysctl(surveyor, path));
  return {};
}

}  // namespace hosthook
