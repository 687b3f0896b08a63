#include "cluster/preflight.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace hosthook::cluster {

Result<> check_permissions(Session& session, const std::vector<Permission>& needed) {
  std::vector<std::string> missing;
  for (const auto& [resource, verbs, name] : needed) {
    for (const std::string& verb : verbs) {
      if (TRY(session.api.may(verb, resource, name))) continue;
      missing.push_back(fmt::format("{} {}{}", verb, resource.plural,
                                    resource.namespace_name.empty() ? "" : " in " + resource.namespace_name));
    }
  }
  if (missing.empty()) return {};
  return fail(Errc::System, "cannot start; nothing was changed",
              fmt::format("RBAC does not let us {}", fmt::join(missing, ", ")), "grant that, then run again");
}

Result<> check_admission(Session& session, const std::string& namespace_name, Json pod) {
  pod["metadata"].erase("ownerReferences");
  const auto tried = session.api.create({.plural = "pods", .namespace_name = namespace_name}, pod, true);
  if (tried) return {};
  if (tried.error().code == Errc::Unavailable) return Failure{tried.error()};
  return fail(
      Errc::System, fmt::format("cannot run workers in {}; nothing was changed", namespace_name),
      tried.error().cause,
      "the namespace must exist, and admit host paths and the host network; for Pod Security, label it "
      "pod-security.kubernetes.io/enforce=privileged");
}

Result<std::optional<HelmRecord>> helm_record(Session& session, const Release& release) {
  const kube::Query query{.labels = "owner=helm,name=" + release.name, .metadata_only = true};
  const auto read = [](const Json& object) {
    HelmRecord record{.status = string_at(object, "/metadata/labels/status")};
    const std::string version = string_at(object, "/metadata/labels/version");
    std::from_chars(version.data(), version.data() + version.size(), record.revision);
    return record;
  };
  for (const char* driver : {"secrets", "configmaps"}) {
    const auto records = TRY(session.api.collect<HelmRecord>(
        {.plural = driver, .namespace_name = release.namespace_name}, query, read));
    // After a rollback, an older record may still say "uninstalling".
    if (!records.empty()) return *std::ranges::max_element(records, {}, &HelmRecord::revision);
  }
  return std::nullopt;
}

Result<> check_helm_is_uninstalling(const std::optional<HelmRecord>& record, const std::string& release) {
  if (record && record->status == "uninstalling") return {};
  return fail(Errc::System,
              fmt::format("cannot tell that {} is being uninstalled; nothing was changed", release),
              record ? fmt::format("Helm says that it is {}", record->status)
                     : "Helm has no record of it in this namespace",
              "if this Job was applied as an ordinary object, delete it; where a real uninstall leaves no "
              "Helm record here, as under Argo CD, set hosthook's value cleanup.requireHelmRecord=false");
}

}  // namespace hosthook::cluster
