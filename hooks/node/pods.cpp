#include "node/pods.hpp"

#include <algorithm>
#include <cerrno>

#include "node/caches.hpp"

namespace hosthook {

std::vector<const cri::Sandbox*> Census::sandboxes() const {
  std::vector<const cri::Sandbox*> all;
  for (const Holder& holder : holders) {
    for (const cri::Sandbox& sandbox : holder.listing.sandboxes) all.push_back(&sandbox);
  }
  return all;
}

Census take_census(const Node& node, Duration timeout, const std::set<HostPath>& had_pods) {
  Census census;
  std::map<HostPath, Error> dead;
  std::set<HostPath> asked;
  for (const HostPath& socket : node.runtime_sockets) {
    if (!asked.insert(node.locate(socket).value_or(Place::at(socket)).path).second) continue;
    const auto ask = [&]() -> Result<> {
      const auto runtime = TRY(cri::Runtime::connect(node.root, socket, timeout));
      if (!runtime && had_pods.contains(socket)) return fail(Errc::Unavailable, {}, "it has stopped");
      if (!runtime) return {};
      cri::Listing listing = TRY(runtime->list(timeout));
      census.holders.push_back({.runtime = *runtime, .listing = std::move(listing)});
      return {};
    };
    const auto answer = ask();
    if (answer) continue;
    const bool may_be_unused = answer.error().os_errno == ECONNREFUSED && !had_pods.contains(socket);
    (may_be_unused ? dead : census.silent).emplace(socket, answer.error());
  }
  if (!had_pods.empty() || !census.sandboxes().empty()) return census;
  // dockershim was part of the kubelet, and is dead by design.
  for (const auto& [socket, error] : dead) {
    const bool expected = socket == node.runtime_sockets.front() && socket.name() != "dockershim.sock";
    if (expected || census.holders.empty()) census.silent.emplace(socket, error);
  }
  return census;
}

std::vector<NetworkedPod> networked_pods(const Node& node) {
  const Census census = take_census(node, kBriefly);
  std::map<std::string, NetworkedPod> by_sandbox;
  for (const auto& [runtime, listing] : census.holders) {
    for (const cri::Sandbox& sandbox : listing.sandboxes) {
      if (sandbox.ready && !sandbox.host_network)
        by_sandbox[sandbox.id] = {.name = sandbox.pod, .replayed = runtime.kind() == RuntimeKind::CriO};
    }
  }
  std::vector<CachedConfig> results = read_results(node);
  if (!census.complete()) drop_caches_of_gone_pods(node, results);
  for (const CachedConfig& cache : results) {
    const cni::Attachment& of = cache.attachment;
    if (!cache.needs || (!by_sandbox.contains(of.sandbox) && (census.complete() || of.pod.empty()))) continue;
    NetworkedPod& pod = by_sandbox[of.sandbox];
    if (pod.name.empty()) pod = {.name = of.pod, .replayed = node.dirs.runtime == RuntimeKind::CriO};
    pod.networks.insert(of.network);
    pod.plugins.insert(cache.needs->plugins.begin(), cache.needs->plugins.end());
  }
  std::vector<NetworkedPod> pods;
  for (auto& [id, pod] : by_sandbox) pods.push_back(std::move(pod));
  std::ranges::sort(pods, {}, &NetworkedPod::name);
  return pods;
}

}  // namespace hosthook
