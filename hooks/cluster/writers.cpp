#include "cluster/writers.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {
namespace {

/// While a DaemonSet lives, each change to one of its pods has its controller go over every node. With more
/// pods than this that takes much of a hook's time, so only the pods that outlast the run get their new
/// owner.
constexpr std::size_t kMostToHandOverFirst = 500;

std::vector<WriterSet> one_in_each_namespace(const std::vector<WriterSet>& sets) {
  std::vector<WriterSet> some;
  for (const WriterSet& set : sets) {
    if (std::ranges::count(some, set.namespace_name, &WriterSet::namespace_name) == 0) some.push_back(set);
  }
  return some;
}

}  // namespace

std::vector<Permission> Writers::permissions_to_watch(const std::vector<WriterSet>& sets) {
  std::vector<Permission> needed;
  for (const WriterSet& set : one_in_each_namespace(sets)) {
    needed.push_back({.resource = set.resource(), .verbs = {"get"}});
    needed.push_back({.resource = set.pods(), .verbs = {"list", "watch"}});
  }
  return needed;
}

std::vector<Permission> Writers::permissions_to_detach(const std::vector<WriterSet>& sets, bool with_owner) {
  std::vector<Permission> needed = permissions_to_watch(sets);
  for (const WriterSet& set : one_in_each_namespace(sets)) {
    needed.push_back({.resource = set.resource(), .verbs = {"delete"}});
    needed.push_back({.resource = set.pods(), .verbs = {"delete"}});
    if (with_owner) needed.push_back({.resource = set.pods(), .verbs = {"patch"}});
    needed.push_back({.resource = Session::apps("controllerrevisions", set.namespace_name),
                      .verbs = {"list", with_owner ? "patch" : "delete"}});
  }
  return needed;
}

Result<std::vector<std::string>> Writers::names_of(const kube::Resource& resource, const WriterSet& set) {
  const auto name_if_owned = [&](const Json& object) {
    const std::string controller = string_at(controller_of(object), "uid");  // None, once it is detached.
    return controller.empty() || controller == set.uid ? std::optional{string_at(object, "/metadata/name")}
                                                       : std::nullopt;
  };
  const kube::Query query{.labels = set.selector, .metadata_only = true};
  return session_->api.collect<std::string>(resource, query, name_if_owned);
}

Result<> Writers::hand_over(const kube::Resource& resource, const std::vector<std::string>& names,
                            const std::vector<Owner>& owners) {
  const auto patch = std::make_shared<Json>();
  // The list is merged by uid, so the controller stays.
  (*patch)["metadata"]["ownerReferences"] = owner_references(owners);
  kube::RequestPool patches{session_->api};  // The other pool sends nothing more once a deletion has failed.
  for (const std::string& name : names)
    patches.send([resource, name, patch](kube::Client& api) { return api.patch(resource, name, *patch); });
  return patches.finish();
}

Result<> Writers::watch(const WriterSet& set) { return followed_.emplace_back(*session_, set).pods.start(); }

Result<bool> Writers::detach(const WriterSet& set, const std::vector<Owner>& owners) {
  const kube::Resource revisions = Session::apps("controllerrevisions", set.namespace_name);
  const auto history = TRY(names_of(revisions, set));
  const Json live = TRY(session_->api.get(set.resource(), set.name)).value_or(Json{});
  const bool was_there = string_at(live, "/metadata/uid") == set.uid;
  const bool pods_first =
      was_there && json_at(live, "/status/desiredNumberScheduled") <= kMostToHandOverFirst;
  if (!owners.empty()) {
    const auto pods = pods_first ? TRY(names_of(set.pods(), set)) : std::vector<std::string>{};
    TRY(hand_over(set.pods(), pods, owners));
    TRY(hand_over(revisions, history, owners));
  }
  TRY(session_->api.remove(set.resource(), set.name, {.uid = set.uid, .propagation = "Orphan"}));
  Followed& followed = followed_.emplace_back(*session_, set);
  followed.detached = true;
  if (!pods_first) followed.later_owners = owners;
  followed.must_stay_gone = was_there || live.is_null();
  // With no owner, nothing else would remove these. A DaemonSet that comes back makes its own again.
  for (const std::string& name : owners.empty() ? history : std::vector<std::string>{})
    TRY(session_->api.remove(revisions, name));
  TRY(followed.pods.start());
  return was_there;
}

Result<> Writers::hand_over_the_rest() {
  for (const Followed& followed : followed_) {
    if (followed.later_owners.empty()) continue;
    std::vector<std::string> names;
    for (const Pod& pod : TRY(followed.pods.all())) {
      if (followed.may_stop(pod) && !pod.being_deleted) names.push_back(pod.name);
    }
    TRY(hand_over(followed.set.pods(), names, followed.later_owners));
  }
  return {};
}

void Writers::await_detached() {
  const Deadline patience{std::min<Duration>(std::chrono::minutes{1}, session_->deadline.left() / 2)};
  for (const Followed& followed : followed_) {
    const WriterSet& set = followed.set;
    const auto still_there = [&] {
      const auto found = session_->api.get(set.resource(), set.name).value_or(std::nullopt);
      return found && string_at(*found, "/metadata/uid") == set.uid &&
             !string_at(*found, "/metadata/deletionTimestamp").empty();
    };
    while (!patience.passed() && still_there()) patience.sleep(Duration{500});
  }
}

Result<std::optional<WriterSet>> Writers::find_returned() {
  for (const Followed& followed : followed_) {
    if (!followed.must_stay_gone) continue;
    const auto found = TRY(session_->api.get(followed.set.resource(), followed.set.name));
    if (found && string_at(*found, "/metadata/uid") != followed.set.uid) return followed.set;
  }
  return std::nullopt;
}

void Writers::stop_once(const WriterSet& set, const Pod& pod) {
  std::vector<std::string>& met = met_[pod.node];
  if (std::ranges::count(met, pod.uid) != 0) return;
  met.push_back(pod.uid);
  // With no grace period the API would drop the pod at once, while it still runs.
  const kube::Deletion how{.uid = pod.uid,
                           .grace_seconds = pod.no_grace_period ? std::optional{1} : std::nullopt};
  requests_.send(
      [pods = set.pods(), name = pod.name, how](kube::Client& api) { return api.remove(pods, name, how); });
}

Result<Readiness> Writers::stop(const std::string& node) {
  TRY(requests_.health());
  Readiness readiness{.ready = true};
  for (const Followed& followed : followed_) {
    for (const Pod& pod : TRY(followed.pods.in(node))) {
      if (followed.may_stop(pod)) {
        stop_once(followed.set, pod);
        if (!pod.ended) readiness.ready = false;
      } else if (!pod.is_over() && (pod.controller.empty() || pod.daemon_set == followed.set.name)) {
        readiness.ready = false;
        if (!pod.being_deleted)
          readiness.leave_because =
              "it was left alone, since " + followed.set.full_name() + " has a pod there again";
      }
    }
  }
  return readiness;
}

Result<> Writers::stop_all() {
  for (const Followed& followed : followed_) {
    for (const Pod& pod : TRY(followed.pods.all())) {
      if (followed.may_stop(pod)) stop_once(followed.set, pod);
    }
  }
  return finish();
}

}  // namespace hosthook::cluster
