// What a probe pod is made of, and what its state and Events mean.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/probe.hpp"

namespace hosthook::cluster {
namespace {

constexpr int kProbePort = 8080;

/// The kubelet tries the port every second.
constexpr std::chrono::seconds kWaitForTraffic{10};
/// The kubelet learns of a new config only when it asks the runtime, every five seconds.
constexpr std::chrono::seconds kWaitForConfig{12};

Probe probe_result(Probe::Outcome outcome, const std::string& what, const std::string& kubelets_words = {}) {
  constexpr std::size_t kLongest = 1000;
  // What comes before this only says, three times over, that the sandbox failed.
  const std::size_t plugin = kubelets_words.find("plugin type=");
  const std::string words = kubelets_words.substr(plugin == std::string::npos ? 0 : plugin, kLongest);
  return {.outcome = outcome, .detail = words.empty() ? what : what + ": " + words};
}

}  // namespace

Json probe_spec(const WorkerSettings& worker, const std::string& node) {
  Json container{{"name", "worker"},
                 {"image", worker.image},
                 {"imagePullPolicy", worker.pull_policy},
                 {"command", Json::array({"/hosthook"})},
                 {"args", Json::array({"idle", fmt::format("--port={}", kProbePort)})},
                 {"readinessProbe", {{"tcpSocket", {{"port", kProbePort}}}, {"periodSeconds", 1}}},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"},
                 {"securityContext",
                  {{"runAsUser", 65534},
                   {"runAsNonRoot", true},
                   {"allowPrivilegeEscalation", false},
                   {"readOnlyRootFilesystem", true},
                   {"capabilities", {{"drop", Json::array({"ALL"})}}},
                   {"seccompProfile", {{"type", "RuntimeDefault"}}}}}};
  if (!worker.resources.empty()) container["resources"] = Json::parse(worker.resources);
  // It has no priority class, so that it never evicts another pod.
  Json pod{{"nodeName", node},
           {"restartPolicy", "Never"},
           {"automountServiceAccountToken", false},
           {"enableServiceLinks", false},
           {"terminationGracePeriodSeconds", 0},
           {"activeDeadlineSeconds", 120},  // If we are killed, it still gives its address back.
           {"tolerations", Json::array({{{"operator", "Exists"}}})},
           {"containers", Json::array({container})}};
  for (const std::string& secret : worker.pull_secrets) pod["imagePullSecrets"].push_back({{"name", secret}});
  return pod;
}

std::optional<Probe> judge_probe(const ProbeProgress& progress) {
  using enum Probe::Outcome;
  const Pod& pod = progress.pod;
  const auto warning = [&](const char* reason) {
    return progress.warnings.contains(reason) ? progress.warnings.at(reason) : "";
  };
  if (pod.ready) return probe_result(Passed, "a probe pod started, and traffic reached it");
  if (pod.running) {
    if (progress.since_running < kWaitForTraffic) return std::nullopt;
    return probe_result(NoTraffic, "a probe pod started, but no traffic reached it", warning("Unhealthy"));
  }
  if (pod.exit_code == static_cast<int>(ExitCode::BadInput))
    return probe_result(NotRun, "a probe pod got a network, but its image is too old to answer on a port");
  if (pod.ended || pod.exit_code || pod.will_not_start())
    return probe_result(NotRun, "the probe pod could not be run",
                        pod.message.empty() ? pod.waiting_reason : pod.message);

  std::string cause = warning("FailedCreatePodSandBox");
  if (cause.empty() && progress.since_created >= kWaitForConfig) cause = warning("NetworkNotReady");
  if (!cause.empty() && !pod.has_address) return probe_result(NoNetwork, "a probe pod got no network", cause);
  if (progress.since_created < progress.patience) return std::nullopt;
  if (pod.waiting_reason == "ContainerCreating" && !pod.has_address)
    return probe_result(NoNetwork,
                        fmt::format("a probe pod got no network within {} s", progress.patience.count()));
  return probe_result(NotRun,
                      fmt::format("the probe pod had not started after {} s", progress.patience.count()),
                      pod.waiting_reason);
}

}  // namespace hosthook::cluster
