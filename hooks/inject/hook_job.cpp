// What Helm creates before it deletes the release.

#include <cstdint>

#include <fmt/format.h>

#include "base/yaml_text.hpp"
#include "cluster/target.hpp"
#include "cluster/worker.hpp"
#include "inject/object_parts.hpp"
#include "inject/objects.hpp"

namespace hosthook::inject {
namespace {

Json coordinator_arguments(const Installation& installation) {
  const Json& values = installation.values;
  const Json& cleanup = json_at(values, "cleanup");
  Json arguments = Json::array({"cluster", "uninstall", installation.name(), "--hook"});
  const auto add = [&](const char* flag, const std::string& value) {
    arguments.push_back(cluster::escape_for_kubelet(fmt::format("{}={}", flag, value)));
  };
  const auto add_if_set = [&](const char* flag, const std::string& value) {
    if (!value.empty()) add(flag, value);
  };
  // The coordinator gives up before its Job does, so that it has time to defer what is left and to report.
  const std::int64_t timeout = json_at(cleanup, "timeoutSeconds").get<std::int64_t>() * 9 / 10;

  // These are in alphabetical order, in which Helm writes them.
  add("--cni-bin-dir", string_at(values, "hostCNIBinDir"));
  add("--cni-net-dir", string_at(values, "hostCNINetDir"));
  add_if_set("--deferred-namespace", string_at(cleanup, "deferredNamespace"));
  add_if_set("--helm-record-namespace", string_at(cleanup, "helmRecordNamespace"));
  add("--image", image_of(installation));
  add_if_set("--kubelet-dir", string_at(values, "kubeletDir"));
  add("--max-failures", dump_json(json_at(cleanup, "maxFailures")));
  add_if_set("--namespace", installation.named_namespace);
  add("--node-timeout", dump_json(json_at(cleanup, "nodeTimeoutSeconds")));
  add("--owner", hook_name(installation));
  if (cleanup.contains("parallel")) add("--parallel", dump_json(json_at(cleanup, "parallel")));
  add_if_set("--priority-class", string_at(cleanup, "priorityClassName"));
  add("--pull-policy", string_at(values, "/image/pullPolicy"));
  add("--resources", flow_yaml(json_at(cleanup, "resources")));
  add_if_set("--selector", string_at(cleanup, "nodeSelector"));
  add("--selinux-type", string_at(values, "seLinuxType"));
  add("--state-dir", string_at(values, "stateDir"));
  add("--timeout", std::to_string(timeout));

  for (const Json& path : json_at(values, "extraHostPaths")) add("--host-path", path.get<std::string>());
  for (const Json& secret : json_at(values, "imagePullSecrets"))
    add("--pull-secret", string_at(secret, "name"));
  if (installation.is_on("/cleanup/requireHelmRecord")) arguments.push_back("--require-helm-record");
  if (installation.is_on("/cleanup/skipProbe")) arguments.push_back("--no-probe");
  if (installation.is_on("strict")) arguments.push_back("--strict");
  return arguments;
}

Json coordinator_container(const Installation& installation) {
  const Json& values = installation.values;
  const Json security{{"runAsUser", 65534},
                      {"runAsNonRoot", true},
                      {"allowPrivilegeEscalation", false},
                      {"readOnlyRootFilesystem", true},
                      {"capabilities", {{"drop", Json::array({"ALL"})}}},
                      {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  Json container{{"name", "coordinator"},
                 {"image", image_of(installation)},
                 {"imagePullPolicy", string_at(values, "/image/pullPolicy")},
                 {"command", Json::array({"/hosthook"})},
                 {"args", coordinator_arguments(installation)},
                 {"securityContext", security},
                 {"resources", json_at(values, "/cleanup/resources")},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  if (installation.is_on("adopt")) {
    container["args"].push_back("--adopt");
    container["args"].push_back(std::string{"--recipe=env:"} + cluster::kRecipeVariable);
    container["env"].push_back(variable(cluster::kRecipeVariable, string_at(values, "recipe")));
  }
  return container;
}

Json coordinator_tolerations(const Json& cleanup) {
  Json tolerations = Json::array();
  const auto tolerate = [&](const char* taint) {
    tolerations.push_back({{"key", taint}, {"operator", "Exists"}});
  };
  tolerate("node.kubernetes.io/not-ready");
  tolerate("node.kubernetes.io/network-unavailable");
  tolerate("node.kubernetes.io/unschedulable");
  tolerate("node.kubernetes.io/memory-pressure");
  // Under these two, a kubelet admits only critical pods.
  if (string_at(cleanup, "priorityClassName").starts_with("system-")) {
    tolerate("node.kubernetes.io/disk-pressure");
    tolerate("node.kubernetes.io/pid-pressure");
  }
  tolerate("node-role.kubernetes.io/control-plane");
  tolerate("CriticalAddonsOnly");
  for (const Json& extra : json_at(cleanup, "tolerations")) tolerations.push_back(extra);
  return tolerations;
}

Json coordinator_pod(const Installation& installation) {
  const Json& cleanup = json_at(installation.values, "cleanup");
  return {{"serviceAccountName", hook_name(installation)},
          {"restartPolicy", "Never"},
          {"hostNetwork", true},  // The CNI may be what is broken.
          {"dnsPolicy", "Default"},
          {"enableServiceLinks", false},
          {"terminationGracePeriodSeconds", 15},
          {"priorityClassName", string_at(cleanup, "priorityClassName")},
          {"imagePullSecrets", json_at(installation.values, "imagePullSecrets")},
          {"nodeSelector", {{"kubernetes.io/os", "linux"}}},
          {"tolerations", coordinator_tolerations(cleanup)},
          {"containers", Json::array({coordinator_container(installation)})}};
}

}  // namespace

Json hook_notice(const Installation& installation) {
  Json notice{{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
  notice["metadata"] = {{"name", cluster::notice_name(installation.name())},
                        {"namespace", installation.named_namespace},
                        {"labels", labels_of(installation)}};
  notice["metadata"]["labels"]["hosthook/role"] = "notice";
  notice["metadata"]["annotations"] = {{"helm.sh/hook", "pre-delete"},
                                       {"helm.sh/hook-weight", "-1"},
                                       {"helm.sh/hook-delete-policy", "before-hook-creation"}};
  notice["data"]["report"] = fmt::format(
      "An uninstall of {} began, and its hook has not reported. If the add-on is gone, its files may still "
      "be "
      "on the nodes; hosthook cluster status shows them. If it is still installed, you can delete this.",
      installation.name());
  return notice;
}

Json hook_job(const Installation& installation) {
  Json job{{"apiVersion", "batch/v1"}, {"kind", "Job"}};
  job["metadata"] = {{"name", hook_name(installation)},
                     {"namespace", installation.named_namespace},
                     {"labels", labels_of(installation)}};
  job["metadata"]["annotations"] = {{"helm.sh/hook", "pre-delete"},
                                    {"helm.sh/hook-delete-policy", "before-hook-creation,hook-succeeded"},
                                    {"helm.sh/hook-output-log-policy", "hook-succeeded,hook-failed"}};
  job["spec"] = {{"backoffLimit", 0},
                 {"activeDeadlineSeconds", json_at(installation.values, "/cleanup/timeoutSeconds")},
                 {"ttlSecondsAfterFinished", 86400}};  // A failed one stays for inspection.
  job["spec"]["template"]["metadata"]["labels"] = labels_of(installation);
  job["spec"]["template"]["spec"] = coordinator_pod(installation);
  return job;
}

}  // namespace hosthook::inject
