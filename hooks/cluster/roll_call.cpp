#include "cluster/roll_call.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {

Result<RollCall> RollCall::take(Session& session, const std::vector<NodeInfo>& nodes, bool is_every_node) {
  const auto is_containerd = [](const NodeInfo& node) {
    return !node.has_had_a_kubelet() || node.runtime.starts_with("containerd");
  };
  constexpr std::size_t kManyNodes = 500;
  if (nodes.size() > kManyNodes && std::ranges::all_of(nodes, is_containerd) &&
      !has_definitions_kind(session).value_or(true)) {
    return fail(Errc::Obstructed, "the pods were not listed",
                "on more than 500 nodes, hosthook lists pods only if Multus's API is installed or a node's "
                "runtime is not containerd",
                "name a few nodes with --node");
  }

  // A kubelet says that a pod has ended only once its network is gone.
  const std::string unended = "status.phase!=Succeeded,status.phase!=Failed";
  std::vector filters{unended};
  if (!is_every_node && nodes.size() <= kFewNodes) {
    filters.clear();
    for (const NodeInfo& node : nodes) filters.push_back(unended + ",spec.nodeName=" + node.name);
  }
  RollCall call;
  for (const NodeInfo& node : nodes) call.uids_.try_emplace(node.name);
  const Deadline patience{session.deadline.left() / 10};
  kube::Client api = session.api.clone([patience] { return patience.passed(); });
  for (const std::string& fields : filters) {
    const RollCall before = call;
    const auto listed = api.list(
        {.plural = "pods"}, {.fields = fields}, [&](const Json& pod) { call.add(pod, is_every_node); },
        [&] { call = before; });
    if (listed) continue;
    if (!patience.passed()) return Failure{listed.error()};
    return fail(Errc::Timeout, "cannot list pods", "that takes more than a tenth of --timeout",
                "give a longer --timeout, or name a few nodes with --node");
  }
  return call;
}

void RollCall::add(const Json& pod, bool is_every_node) {
  if (json_at(pod, "/spec/hostNetwork") == true) return;
  const std::string node = string_at(pod, "/spec/nodeName");
  if (const auto found = uids_.find(node); found != uids_.end()) {
    // The node knows a static pod by this, and not by the uid of its mirror in the API.
    const std::string own = string_at(json_at(pod, "/metadata/annotations"), "kubernetes.io/config.mirror");
    found->second.push_back(own.empty() ? string_at(pod, "/metadata/uid") : own);
  } else if (!node.empty() || !is_every_node) {
    return;
  }
  std::set<NetworkName> networks = networks_of(pod);
  if (networks.empty()) return;
  attached_.push_back({.name = string_at(pod, "/metadata/namespace") + '/' + string_at(pod, "/metadata/name"),
                       .node = node,
                       .networks = std::move(networks)});
}

std::optional<LivePods> RollCall::live_on(const std::string& node) const {
  constexpr std::size_t kMostPods = 3000;  // Linux takes a variable of up to 128 KiB.
  const auto found = uids_.find(node);
  if (found == uids_.end() || found->second.size() > kMostPods) return std::nullopt;
  return LivePods{
      .uids = {found->second.begin(), found->second.end()},
      .listed = std::chrono::system_clock::to_time_t(listed_),
      .age = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - began_).count()};
}

}  // namespace hosthook::cluster
