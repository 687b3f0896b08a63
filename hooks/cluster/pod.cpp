#include "cluster/pod.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {

namespace {

std::string node_of(const Json& spec) {
  if (std::string bound = string_at(spec, "nodeName"); !bound.empty()) return bound;
  return string_at(json_at(spec, "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"),
                   "/nodeSelectorTerms/0/matchFields/0/values/0");
}

bool has_started(const Json& status) {
  const auto has_run = [](const Json& container) {
    return !string_at(container, "/state/running/startedAt").empty() ||
           !string_at(container, "/state/terminated/startedAt").empty() ||
           !string_at(container, "/lastState/terminated/startedAt").empty();
  };
  return string_at(status, "phase") == "Running" ||
         std::ranges::any_of(json_at(status, "initContainerStatuses"), has_run);
}

}  // namespace

const Json& controller_of(const Json& object) {
  static const Json none;
  for (const Json& owner : json_at(object, "/metadata/ownerReferences")) {
    if (json_at(owner, "controller") == true) return owner;
  }
  return none;
}

Pod Pod::of(const Json& pod) {
  const std::string phase = string_at(pod, "/status/phase");
  const std::string reason = string_at(pod, "/status/reason");
  Json status;
  for (const Json& container : json_at(pod, "/status/containerStatuses")) {
    if (status.is_null() || string_at(container, "name") == "worker") status = container;
  }
  const Json& state = json_at(status, "state");
  const Json& controller = controller_of(pod);
  Pod slim{.name = string_at(pod, "/metadata/name"),
           .uid = string_at(pod, "/metadata/uid"),
           .node = node_of(json_at(pod, "spec")),
           .controller = string_at(controller, "uid"),
           .daemon_set = string_at(controller, "kind") == "DaemonSet" ? string_at(controller, "name") : "",
           .taken_up = !status.is_null() || !string_at(pod, "/status/startTime").empty(),
           .started = has_started(json_at(pod, "status")),
           .ended = phase == "Succeeded" || phase == "Failed",
           .being_deleted = !string_at(pod, "/metadata/deletionTimestamp").empty(),
           .no_grace_period = json_at(pod, "/spec/terminationGracePeriodSeconds") == 0,
           .turned_away = reason == "Evicted" || reason.starts_with("OutOf") || reason == "NodeShutdown",
           .has_address = !string_at(pod, "/status/podIP").empty(),
           .running = state.contains("running"),
           .ready = json_at(status, "ready") == true,
           .waiting_reason = string_at(state, "/waiting/reason")};
  for (const std::string& message :
       {string_at(state, "/terminated/message"), string_at(state, "/waiting/message"),
        string_at(pod, "/status/message")}) {
    if (slim.message.empty()) slim.message = message;
  }
  if (const Json& code = json_at(state, "/terminated/exitCode"); code.is_number_integer())
    slim.exit_code = code.get<int>();
  return slim;
}

bool Pod::will_not_start() const {
  constexpr std::array kHopeless{"ImagePullBackOff",           "InvalidImageName",     "ErrImageNeverPull",
                                 "CreateContainerConfigError", "CreateContainerError", "RunContainerError"};
  return std::ranges::count(kHopeless, waiting_reason) != 0;
}

}  // namespace hosthook::cluster
