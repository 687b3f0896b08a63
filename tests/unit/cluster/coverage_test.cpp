#include "cluster/coverage.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "cluster/fan_out.hpp"

namespace hosthook::cluster {
namespace {

Json daemon_set_json(int desired, int current, int misscheduled = 0) {
  Json set;
  set["metadata"] = {{"name", "demo"}, {"namespace", "net"}, {"uid", "new"}, {"generation", 2}};
  set["status"] = {{"observedGeneration", 2},
                   {"desiredNumberScheduled", desired},
                   {"currentNumberScheduled", current},
                   {"numberMisscheduled", misscheduled}};
  return set;
}

Pod pod_on(const char* node, const char* controller = "new") {
  return {.node = node,
          .controller = controller,
          .daemon_set = *controller != '\0' ? "demo" : "",
          .started = true};
}

Pod leaving(Pod pod) {
  pod.being_deleted = true;
  return pod;
}

bool is_complete(const Json& set, const std::vector<Pod>& pods) {
  const DaemonSet live = DaemonSet::of(set);
  return Coverage::of(live.id, live, pods).is_complete;
}

bool is_gone(const std::vector<Pod>& pods) {
  return Coverage::of({.name = "demo"}, std::nullopt, pods).is_complete;
}

TEST(Coverage, PodsTellTheSelectedNodesOnlyOnceEveryCountAgrees) {
  EXPECT_TRUE(is_complete(daemon_set_json(2, 2), {pod_on("a"), pod_on("b")}));
  EXPECT_TRUE(is_complete(daemon_set_json(1, 1, 1), {pod_on("a"), leaving(pod_on("b"))}));
  EXPECT_TRUE(is_complete(daemon_set_json(0, 0), {}));
  EXPECT_FALSE(is_complete(daemon_set_json(2, 1), {pod_on("a")})) << "a quota keeps one away";
  EXPECT_FALSE(is_complete(daemon_set_json(2, 2), {pod_on("a")})) << "the status is behind";
  EXPECT_FALSE(is_complete(daemon_set_json(2, 2), {})) << "an empty list";
  EXPECT_FALSE(is_complete(daemon_set_json(2, 2), {pod_on("a"), pod_on("a")})) << "a surge on one node";
  EXPECT_FALSE(is_complete(daemon_set_json(2, 2), {pod_on("a"), pod_on("b", "old")}))
      << "a predecessor's pod";
}

TEST(Coverage, ADaemonSetThatIsNewChangedOrBeingDeletedTellsNothing) {
  for (const char* change : {R"({"status": null})", R"({"metadata": {"generation": 3}})",
                             R"({"metadata": {"deletionTimestamp": "2026-03-01T12:00:00Z"}})"}) {
    Json set = daemon_set_json(0, 0);
    set.merge_patch(Json::parse(change));
    EXPECT_FALSE(is_complete(set, {})) << change;
  }
}

TEST(Coverage, ADeletedDaemonSetHasLeftOnlyOnceNoPodIsMeantToRun) {
  EXPECT_TRUE(is_gone({}));
  EXPECT_TRUE(is_gone({leaving(pod_on("off"))}));
  EXPECT_TRUE(is_gone({{.node = "a", .controller = "a ReplicaSet's"}}));
  EXPECT_TRUE(is_gone({{.node = "a", .ended = true}}));
  EXPECT_FALSE(is_gone({pod_on("a", "")})) << "an orphan";
  EXPECT_FALSE(is_gone({pod_on("a")})) << "the garbage collector is behind";
}

TEST(Coverage, APendingPodCountsForTheNodeThatItWaitsFor) {
  const Json pod = Json::parse(R"({"spec": {"affinity": {"nodeAffinity": {
    "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
      {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["full"]}]}]}}}}})");
  const std::vector sets{Coverage::of({.name = "demo"}, std::nullopt, {Pod::of(pod), pod_on("a")})};
  EXPECT_EQ(presence_on(sets, "full"), Presence::PodIsWaiting);
  EXPECT_EQ(presence_on(sets, "a"), Presence::PodHasRun);
  EXPECT_EQ(presence_on(sets, "other"), Presence::NoPod);
}

TEST(DaemonSet, OnlyATaintThatItDoesNotTolerateKeepsItAway) {
  Json json = daemon_set_json(0, 0);
  json["spec"]["template"]["spec"]["tolerations"] = Json::parse(
      R"([{"key": "pool", "value": "gpu"}, {"key": "repair"},
          {"key": "control", "operator": "Exists", "effect": "NoSchedule"}])");
  const auto is_kept_away = [set = DaemonSet::of(json)](const char* key, const char* value,
                                                        const char* effect) {
    return !set.kept_away_by({.taints = {{.key = key, .value = value, .effect = effect}}}).empty();
  };
  EXPECT_FALSE(is_kept_away("pool", "gpu", "NoExecute"));
  EXPECT_FALSE(is_kept_away("control", "any", "NoSchedule"));
  EXPECT_FALSE(is_kept_away("other", "", "PreferNoSchedule"));
  EXPECT_FALSE(is_kept_away("node.kubernetes.io/unschedulable", "", "NoSchedule"));
  EXPECT_TRUE(is_kept_away("repair", "yes", "NoExecute"));
  EXPECT_TRUE(is_kept_away("pool", "cpu", "NoSchedule"));
  EXPECT_TRUE(is_kept_away("control", "", "NoExecute"));
  EXPECT_TRUE(is_kept_away("node.kubernetes.io/not-ready", "", "NoSchedule"));
}

TEST(DaemonSet, ItMayWaitForANodeThatIsOffUnlessSomethingElseRulesThatOut) {
  Json json = daemon_set_json(0, 0);
  json["spec"]["template"]["spec"]["nodeSelector"]["pool"] = "a";
  const auto may_wait = [set = DaemonSet::of(json)](const char* change) {
    Json node = Json::parse(R"({"metadata": {"labels": {"pool": "a"}},
      "spec": {"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]},
      "status": {"nodeInfo": {"containerRuntimeVersion": "containerd://2"}}})");
    node.merge_patch(Json::parse(change));
    return set.may_wait_for(NodeInfo::of(node));
  };
  EXPECT_TRUE(may_wait("{}"));
  EXPECT_FALSE(may_wait(R"({"metadata": {"labels": {"pool": "b"}}})"));
  EXPECT_FALSE(may_wait(R"({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}})"));
  EXPECT_FALSE(may_wait(R"({"spec": null})"));
  EXPECT_FALSE(may_wait(R"({"status": null})"));
}

TEST(DaemonSet, AnOperatorIsAControllingOwnerOrOneOfACustomKind) {
  const auto owner_of = [](const char* reference) {
    Json json = daemon_set_json(0, 0);
    json["metadata"]["ownerReferences"].push_back(Json::parse(reference));
    return DaemonSet::of(json).owner;
  };
  EXPECT_EQ(owner_of(R"({"apiVersion": "operator.tigera.io/v1", "kind": "Installation", "name": "a"})"),
            "Installation a");
  EXPECT_EQ(owner_of(R"({"apiVersion": "apps/v1", "kind": "Deployment", "name": "a", "controller": true})"),
            "Deployment a");
  EXPECT_EQ(owner_of(R"({"apiVersion": "v1", "kind": "ConfigMap", "name": "anchor"})"), "");
}

TEST(Release, ArgoCdsAnnotationCountsOnlyOnTheObjectThatItNames) {
  const auto marked = [](const char* tracking) {
    Json json = daemon_set_json(0, 0);
    json["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] = tracking;
    return Release::of(json);
  };
  const Release by_name{.name = "cni"};
  EXPECT_TRUE(by_name.includes(marked("cni:apps/DaemonSet:net/demo")));
  EXPECT_TRUE(by_name.includes(marked("team_cni:apps/DaemonSet:net/demo")));
  EXPECT_FALSE(by_name.includes(marked("other:apps/DaemonSet:net/demo")));
  EXPECT_FALSE(by_name.includes(marked("cni:apps/Deployment:net/operator")));
  const Release by_account{.name = "cni", .application = "prod"};
  EXPECT_TRUE(by_account.includes(marked("prod:apps/DaemonSet:net/demo")));
  EXPECT_FALSE(by_account.includes(marked("cni:apps/DaemonSet:net/demo")));
}

TEST(FanOut, MoreNodesGoAtOnceInALargerClusterUnlessTheUserSays) {
  EXPECT_EQ(nodes_at_once({}, 3), 50U);
  EXPECT_EQ(nodes_at_once({}, 5000), 500U);
  EXPECT_EQ(nodes_at_once({.parallel = 2}, 5000), 2U);
}

}  // namespace
}  // namespace hosthook::cluster
