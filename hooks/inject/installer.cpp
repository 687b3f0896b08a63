// The containers and volumes that a DaemonSet gains.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cluster/worker.hpp"
#include "cluster/workload.hpp"
#include "inject/object_parts.hpp"
#include "inject/objects.hpp"
#include "node/caches.hpp"

namespace hosthook::inject {
namespace {

constexpr const char* kReadyVolume = "hosthook-ready";
constexpr const char* kReadyDir = "/run/hosthook";

struct HostMount {
  std::string volume;
  HostPath path;
  bool read_only = false;
};

HostPath directory_in(const Json& value) { return HostPath{}.follow(value.get<std::string>()); }

/// The fewest mounts that cover the directories.
std::vector<HostMount> host_mounts(const Installation& installation) {
  const Json& values = installation.values;
  std::vector<HostPath> writable;
  for (const char* key : {"hostCNIBinDir", "hostCNINetDir", "stateDir"})
    writable.push_back(directory_in(json_at(values, key)));
  for (const Json& path : json_at(values, "extraHostPaths")) writable.push_back(directory_in(path));

  std::vector<HostMount> mounts;
  const auto add = [&](const HostPath& path, bool read_only) {
    const auto covers_it = [&](const HostPath& other) { return other != path && other.contains(path); };
    if (std::ranges::any_of(writable, covers_it) || std::ranges::count(mounts, path, &HostMount::path) != 0)
      return;
    mounts.push_back(
        {.volume = fmt::format("hosthook-{}", mounts.size()), .path = path, .read_only = read_only});
  };
  for (const HostPath& path : writable) add(path, false);
  add(HostPath::literal(kCniStateDir), true);
  for (const HostPath& path : installation.read_only_dirs) add(path, true);
  return mounts;
}

Json variable_from_pod(const char* name, const char* field) {
  Json entry{{"name", name}};
  entry["valueFrom"]["fieldRef"]["fieldPath"] = field;
  return entry;
}

Json installer_environment(const Installation& installation, bool probed) {
  const Json& values = installation.values;
  Json env = Json::array();
  env.push_back(variable("HOSTHOOK_ROOT", cluster::kHostRoot));
  env.push_back(variable("HOSTHOOK_CNI_BIN_DIR", directory_in(json_at(values, "hostCNIBinDir")).str()));
  env.push_back(variable("HOSTHOOK_CNI_NET_DIR", directory_in(json_at(values, "hostCNINetDir")).str()));
  env.push_back(variable("HOSTHOOK_STATE_DIR", string_at(values, "stateDir")));
  if (const std::string dir = string_at(values, "kubeletDir"); !dir.empty())
    env.push_back(variable("HOSTHOOK_KUBELET_DIR", dir));
  if (!installation.is_on("/cleanup/enabled")) env.push_back(variable(cluster::kCleanupVariable, "false"));
  if (installation.sets_sysctls) env.push_back(variable(cluster::kSysctlsVariable, "true"));
  if (probed) env.push_back(variable("HOSTHOOK_READY_FILE", std::string{kReadyDir} + "/ready"));
  if (!installation.aliases.empty())
    env.push_back(
        variable(cluster::kAliasesVariable, fmt::format("{}", fmt::join(installation.aliases, ","))));
  env.push_back(variable_from_pod("HOSTHOOK_POD_NAMESPACE", "metadata.namespace"));
  env.push_back(variable_from_pod("HOSTHOOK_POD_UID", "metadata.uid"));
  env.push_back(variable(cluster::kRecipeVariable, string_at(values, "recipe")));
  for (const Json& extra : json_at(values, "/installer/env")) env.push_back(extra);
  return env;
}

Json installer_mounts(const Installation& installation, bool probed) {
  Json mounts = Json::array();
  for (const auto& [volume, path, read_only] : host_mounts(installation)) {
    mounts.push_back(
        {{"name", volume}, {"mountPath", cluster::kHostRoot + path.str()}, {"readOnly", read_only}});
  }
  if (probed) mounts.push_back({{"name", kReadyVolume}, {"mountPath", kReadyDir}});
  for (const Json& extra : json_at(installation.values, "/installer/extraVolumeMounts"))
    mounts.push_back(extra);
  return mounts;
}

Json installer_security(const Json& values) {
  const Json added = Json::array({"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETFCAP"});
  return {{"runAsUser", 0},
          {"runAsNonRoot", false},
          {"allowPrivilegeEscalation", false},
          {"readOnlyRootFilesystem", true},
          {"capabilities", {{"drop", Json::array({"ALL"})}, {"add", added}}},
          {"seccompProfile", {{"type", "RuntimeDefault"}}},
          {"seLinuxOptions", {{"type", string_at(values, "seLinuxType")}}}};
}

/// An image of 0.1.0 has no `ready`, and passes by the flag.
Json readiness_probe(const Json& values) {
  return {{"exec", {{"command", Json::array({"/hosthook", "ready", "--version"})}}},
          {"periodSeconds", json_at(values, "/readiness/periodSeconds")},
          {"timeoutSeconds", 10},
          {"failureThreshold", 2}};
}

}  // namespace

Json installer_containers(const Installation& installation) {
  const Json& values = installation.values;
  std::vector<std::string> arguments{"install", std::string{"env:"} + cluster::kRecipeVariable,
                                     "--name=" + installation.name(),
                                     "--writer=$(HOSTHOOK_POD_NAMESPACE)/$(HOSTHOOK_POD_UID)", "--hook"};
  if (installation.is_on("adopt")) arguments.emplace_back("--adopt");

  // The first installs and exits, so the product starts only once the record is there.
  const Json install{{"name", "hosthook-install"},
                     {"image", image_of(installation)},
                     {"imagePullPolicy", string_at(values, "/image/pullPolicy")},
                     {"command", Json::array({"/hosthook"})},
                     {"args", arguments},
                     {"env", installer_environment(installation, false)},
                     {"volumeMounts", installer_mounts(installation, false)},
                     {"securityContext", installer_security(values)},
                     {"resources", json_at(values, "/installer/resources")},
                     {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  // The second is a sidecar, which stops after the product's own containers do.
  Json watch = install;
  watch["name"] = "hosthook-watch";
  watch["args"].push_back("--watch");
  watch["restartPolicy"] = "Always";
  if (installation.is_on("/readiness/enabled")) {
    watch["env"] = installer_environment(installation, true);
    watch["volumeMounts"] = installer_mounts(installation, true);
    watch["readinessProbe"] = readiness_probe(values);
  }
  return Json::array({install, watch});
}

Json installer_volumes(const Installation& installation) {
  Json volumes = Json::array();
  for (const HostMount& mount : host_mounts(installation)) {
    volumes.push_back(
        {{"name", mount.volume}, {"hostPath", {{"path", mount.path.str()}, {"type", "DirectoryOrCreate"}}}});
  }
  if (installation.is_on("/readiness/enabled"))
    volumes.push_back({{"name", kReadyVolume}, {"emptyDir", {{"medium", "Memory"}}}});
  return volumes;
}

}  // namespace hosthook::inject
