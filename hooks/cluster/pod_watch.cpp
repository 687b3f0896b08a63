#include "cluster/pod_watch.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {

std::string controller_of(const Json& object) {
  for (const Json& owner : json_at(object, "/metadata/ownerReferences")) {
    if (json_at(owner, "controller") == true) return string_at(owner, "uid");
  }
  return {};
}

Pod Pod::of(const Json& pod) {
  const std::string phase = string_at(pod, "/status/phase");
  const std::string reason = string_at(pod, "/status/reason");
  Json status;
  for (const Json& container : json_at(pod, "/status/containerStatuses")) {
    if (status.is_null() || string_at(container, "name") == "worker") status = container;
  }
  const Json& state = json_at(status, "state");
  Pod slim{.name = string_at(pod, "/metadata/name"),
           .uid = string_at(pod, "/metadata/uid"),
           .node = string_at(pod, "/spec/nodeName"),
           .controller = controller_of(pod),
           .ended = phase == "Succeeded" || phase == "Failed",
           .no_grace_period = json_at(pod, "/spec/terminationGracePeriodSeconds") == 0,
           .turned_away = reason == "Evicted" || reason == "OutOfpods" || reason == "NodeShutdown",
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

PodWatch::PodWatch(const kube::Client& api, kube::Resource pods, std::string selector)
    : api_{api.clone([this] { return stopping_.load(); })},
      resource_{std::move(pods)},
      query_{.labels = std::move(selector)} {}

PodWatch::~PodWatch() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

Result<std::string> PodWatch::relist() {
  decltype(pods_) fresh;
  const auto add = [&](const Json& object) {
    const Pod pod = Pod::of(object);
    fresh[pod.node][pod.uid] = pod;
  };
  std::string version = TRY(api_.list(resource_, query_, add, [&] { fresh.clear(); }));
  const std::scoped_lock lock{mutex_};
  pods_ = std::move(fresh);
  return version;
}

Result<> PodWatch::follow(std::string version) {
  const auto update = [this](const Json& object, bool deleted) {
    const Pod pod = Pod::of(object);
    const std::scoped_lock lock{mutex_};
    pods_[pod.node][pod.uid] = pod;
    if (deleted) pods_[pod.node].erase(pod.uid);
  };
  for (;;) {
    TRY(api_.watch(resource_, query_, version, update));
    version = TRY(relist());
  }
}

Result<> PodWatch::start() {
  std::string version = TRY(relist());
  thread_ = std::thread{[this, version = std::move(version)] {
    auto ended = follow(version);
    const std::scoped_lock lock{mutex_};
    health_ = std::move(ended);
  }};
  return {};
}

Result<std::vector<Pod>> PodWatch::on(const std::string& node) const {
  const std::scoped_lock lock{mutex_};
  if (!health_) return Failure{health_.error()};
  std::vector<Pod> found;
  if (const auto here = pods_.find(node); here != pods_.end()) {
    for (const auto& [uid, pod] : here->second) found.push_back(pod);
  }
  return found;
}

}  // namespace hosthook::cluster
