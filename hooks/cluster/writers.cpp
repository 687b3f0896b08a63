#include "cluster/writers.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {

std::vector<Permission> Writers::permissions(const std::vector<WriterSet>& sets, bool with_owner) {
  std::set<std::string> namespaces;
  for (const WriterSet& set : sets) namespaces.insert(set.namespace_name);
  std::vector<Permission> needed;
  for (const std::string& namespace_name : namespaces) {
    const kube::Resource pods{.plural = "pods", .namespace_name = namespace_name};
    needed.push_back({.resource = Session::apps("daemonsets", namespace_name), .verbs = {"get", "delete"}});
    needed.push_back({.resource = pods, .verbs = {"list", "watch", "delete"}});
    if (with_owner) needed.push_back({.resource = pods, .verbs = {"patch"}});
    needed.push_back({.resource = Session::apps("controllerrevisions", namespace_name),
                      .verbs = {"list", with_owner ? "patch" : "delete"}});
  }
  return needed;
}

Result<std::vector<std::string>> Writers::hand_over(const kube::Resource& resource, const WriterSet& set,
                                                    const std::vector<Owner>& owners) {
  const auto name_if_owned = [&](const Json& object) {
    const std::string controller = controller_of(object);  // None, if an earlier run detached it.
    return controller.empty() || controller == set.uid ? std::optional{string_at(object, "/metadata/name")}
                                                       : std::nullopt;
  };
  const kube::Query query{.labels = set.selector, .metadata_only = true};
  auto names = TRY(session_->api.collect<std::string>(resource, query, name_if_owned));
  if (owners.empty()) return names;
  Json patch;
  patch["metadata"]["ownerReferences"] = owner_references(owners);  // Merged by uid, so the controller stays.
  for (const std::string& name : names) TRY(session_->api.patch(resource, name, patch));
  return names;
}

Result<> Writers::detach(const std::vector<WriterSet>& sets, const std::vector<Owner>& owners) {
  sets_ = sets;
  for (const WriterSet& set : sets) {
    const kube::Resource pods{.plural = "pods", .namespace_name = set.namespace_name};
    const kube::Resource revisions = Session::apps("controllerrevisions", set.namespace_name);
    TRY(hand_over(pods, set, owners));
    const auto history = TRY(hand_over(revisions, set, owners));
    TRY(session_->api.remove(Session::apps("daemonsets", set.namespace_name), set.name,
                             {.uid = set.uid, .propagation = "Orphan"}));
    // With no owner, nothing else would remove these. A DaemonSet that comes back makes its own again.
    for (const std::string& name : owners.empty() ? history : std::vector<std::string>{})
      TRY(session_->api.remove(revisions, name));
    TRY(watches_.emplace_back(session_->api, pods, set.selector).start());
  }
  return {};
}

void Writers::await_detached() {
  const Deadline patience{std::min<Duration>(std::chrono::minutes{1}, session_->deadline.left() / 2)};
  for (const WriterSet& set : sets_) {
    const auto still_there = [&] {
      const auto found =
          session_->api.get(Session::apps("daemonsets", set.namespace_name), set.name).value_or(std::nullopt);
      return found && string_at(*found, "/metadata/uid") == set.uid &&
             !string_at(*found, "/metadata/deletionTimestamp").empty();
    };
    while (!patience.passed() && still_there()) patience.sleep(Duration{500});
  }
}

Result<bool> Writers::stop(const std::string& node) {
  bool stopped = true;
  std::vector<std::string>& met = met_[node];
  for (const PodWatch& watch : watches_) {
    for (const Pod& pod : TRY(watch.on(node))) {
      // A pod with our labels that some other controller runs is not ours to stop.
      if (!pod.controller.empty() && std::ranges::count(sets_, pod.controller, &WriterSet::uid) == 0)
        continue;
      stopped = stopped && pod.ended;
      if (std::ranges::count(met, pod.uid) != 0) continue;
      // With no grace period the API would drop the pod at once, while it still runs.
      TRY(session_->api.remove(
          watch.resource(), pod.name,
          {.uid = pod.uid, .grace_seconds = pod.no_grace_period ? std::optional{1} : std::nullopt}));
      met.push_back(pod.uid);
    }
  }
  return stopped;
}

}  // namespace hosthook::cluster
