#include "cluster/preflight.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace hosthook::cluster {

std::vector<Permission> permissions_for_workers(const Session& session) {
  return {{.resource = {.plural = "nodes"}, .verbs = {"list", "get"}},
          {.resource = session.core("pods"), .verbs = {"list", "watch", "create", "delete"}}};
}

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
              fmt::format("RBAC does not let us {}", fmt::join(missing, ", ")),
              "grant those rights, then run again");
}

Result<Json> check_admission(Session& session, const std::string& namespace_name, Json pod) {
  pod["metadata"].erase("ownerReferences");
  auto admitted = session.api.create({.plural = "pods", .namespace_name = namespace_name}, pod, true);
  if (admitted || admitted.error().code == Errc::Unavailable) return admitted;
  return fail(
      Errc::System, fmt::format("cannot run workers in {}; nothing was changed", namespace_name),
      admitted.error().cause,
      "the namespace must exist, and admit host paths and the host network; for Pod Security, label it "
      "pod-security.kubernetes.io/enforce=privileged");
}

Result<std::optional<HelmRecord>> helm_record(Session& session, const std::string& release,
                                              const std::string& namespace_name) {
  const kube::Query query{.labels = "owner=helm,name=" + release, .metadata_only = true};
  const auto read = [&](const Json& object) {
    HelmRecord record{.status = string_at(object, "/metadata/labels/status"),
                      .namespace_name = namespace_name};
    const std::string version = string_at(object, "/metadata/labels/version");
    std::from_chars(version.data(), version.data() + version.size(), record.revision);
    return record;
  };
  for (const char* driver : {"secrets", "configmaps"}) {
    const auto records = TRY(
        session.api.collect<HelmRecord>({.plural = driver, .namespace_name = namespace_name}, query, read));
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
              "if this Job was applied as an ordinary object, delete it; if Helm's record is in another "
              "namespace, as under Flux, name that in hosthook's value cleanup.helmRecordNamespace; if there "
              "is no record, as under Argo CD, set cleanup.requireHelmRecord=false");
}

}  // namespace hosthook::cluster
