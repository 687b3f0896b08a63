#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "janitor/agenda.hpp"
#include "janitor/memory.hpp"

namespace hosthook::janitor {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Json pod_with_installer() {
  return Json::parse(R"({"status": {"phase": "Running"}, "spec": {
    "volumes": [{"name": "v", "hostPath": {"path": "/cni"}}],
    "imagePullSecrets": [{"name": "theirs"}],
    "initContainers": [{
      "image": "theirs", "command": ["/hosthook"], "args": ["install", "env:HOSTHOOK_RECIPE", "--name=demo"],
      "env": [{"name": "HOSTHOOK_CNI_BIN_DIR", "value": "/cni/bin"}, {"name": "HOSTHOOK_CNI_NET_DIR", "value": "/cni/net"},
              {"name": "HOSTHOOK_STATE_DIR", "value": "/cni/state"}],
      "volumeMounts": [{"name": "v", "mountPath": "/host/cni"}]}]}})");
}

TEST(Footprint, TakesAPodsDirectoriesButNeverItsImage) {
  const cluster::WorkerSettings only_directories{
      .bin_dir = "/cni/bin", .net_dir = "/cni/net", .state_dir = "/cni/state", .host_paths = {"/cni"}};
  EXPECT_THAT(*WatchedPod::of(pod_with_installer()).footprints,
              ElementsAre(Footprint{.name = "demo", .directories = only_directories}));
}

TEST(Footprint, APodThatHasNotRunHasNone) {
  Json pod = pod_with_installer();
  pod["status"]["phase"] = "Pending";
  EXPECT_EQ(WatchedPod::of(pod).footprints, nullptr);
  pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["startedAt"] = "2026-03-01T12:00:00Z";
  EXPECT_NE(WatchedPod::of(pod).footprints, nullptr) << "its installer has run, and a later container waits";
}

TEST(Footprint, APodCannotNameWhatItCouldNotWrite) {
  for (const auto& [place, value] :
       std::vector<std::pair<const char*, Json>>{{"/initContainers/0/env/0/value", "/etc"},
                                                 {"/initContainers/0/env/1/value", "/cni/../etc"},
                                                 {"/initContainers/0/env/2/value", ""},
                                                 {"/initContainers/0/volumeMounts/0/readOnly", true},
                                                 {"/initContainers/0/args/2", "--name=--root=/"},
                                                 {"/volumes", Json::array()}}) {
    Json pod = pod_with_installer();
    pod["spec"][Json::json_pointer{place}] = value;
    EXPECT_THAT(*WatchedPod::of(pod).footprints, IsEmpty()) << place;
  }
}

TEST(Footprint, AProductNeedsItsNameOrProgramAndACniDirectory) {
  const auto products = [](const char* daemon_set, const char* program, const char* path) {
    Json spec;
    spec["containers"][0]["command"] = {program};
    spec["volumes"][0] = {{"name", "v"}, {"hostPath", {{"path", path}}}};
    std::vector<std::string> names;
    for (const Footprint& each : footprints_of(cluster::Workload::of(spec), daemon_set))
      names.push_back(each.name);
    return names;
  };
  EXPECT_THAT(products("net-multus-cni", "sleep", "/opt/cni/bin"), ElementsAre("multus"));
  EXPECT_THAT(products("any", "/thin_entrypoint", "/etc/cni/net.d"), ElementsAre("multus"));
  EXPECT_THAT(products("ipam-whereabouts-chart", "/install-cni.sh", "/opt/cni/bin"),
              ElementsAre("whereabouts"));
  EXPECT_THAT(products("multus", "/thin_entrypoint", "/var/log"), IsEmpty());
  EXPECT_THAT(products("notmultus", "sleep", "/opt/cni/bin"), IsEmpty());
}

TEST(Memory, ANodeMovesToTheFootprintOfItsLatestPod) {
  const cluster::WriterSet set{.namespace_name = "net", .name = "demo", .uid = "1"};
  Memory memory;
  for (const char* node : {"a", "b"}) memory.note(set, {.name = "demo", .recipe = "old"}, node);
  memory.note(set, {.name = "demo", .recipe = "new"}, "a");
  memory.note(set, {.name = "multus", .adopted = true}, "a");
  memory.note({.namespace_name = "other", .name = "demo"}, {.name = "demo", .recipe = "new"}, "b");
  std::vector<std::string> seen;
  for (const Sighting& each : memory.sightings) {
    for (const std::string& node : each.nodes)
      seen.push_back(each.set.namespace_name + ' ' + each.footprint.name + ' ' + each.footprint.recipe + ' ' +
                     node);
  }
  EXPECT_THAT(seen, ElementsAre("other demo new b", "net demo new a", "net demo old b", "net multus  a"));
}

TEST(Memory, AnInstallationThatInjectRenamesKeepsOneSighting) {
  const cluster::WriterSet set{.namespace_name = "net", .name = "long"};
  Memory memory;
  for (const Footprint& footprint :
       {Footprint{.name = "long"}, {.name = "a", .aliases = {"long"}}, {.name = "long"}}) {
    memory.note(set, footprint, "node");
    std::erase_if(memory.sightings, [](const Sighting& each) { return each.nodes.empty(); });
    EXPECT_THAT(memory.sightings, ElementsAre(testing::Field(&Sighting::footprint, footprint)));
  }
}

TEST(Agenda, ANodeIsDueOnlyAfterItHasStayedWithoutAPod) {
  const Agenda::Time start{};
  Agenda agenda;
  agenda.update({"a", "b"}, start);
  agenda.update({"a"}, start + 2s);
  agenda.update({"a", "b"}, start + 3s);
  EXPECT_THAT(agenda.due(start + 4s), IsEmpty());
  EXPECT_THAT(agenda.due(start + 5s), ElementsAre("a"));
  EXPECT_THAT(agenda.due(start + 8s), ElementsAre("a", "b"));
}

TEST(Agenda, TriesThatAreCloseTogetherShareOneId) {
  const Agenda::Time start{};
  Agenda agenda;
  EXPECT_EQ(agenda.set_aside_id("first", start), "first");
  EXPECT_EQ(agenda.set_aside_id("second", start + 1min), "first");
  EXPECT_EQ(agenda.set_aside_id("third", start + 1h), "third");
}

TEST(Agenda, ANodeThatIsOffIsAskedAboutSoonerThanOneThatKeepsFailing) {
  const Agenda::Time start{};
  Agenda agenda;
  agenda.update({"off", "failing"}, start);
  for (int round = 0; round < 100; ++round) {
    agenda.postpone("off", false, start);
    agenda.postpone("failing", true, start);
  }
  EXPECT_THAT(agenda.due(start + 30s), ElementsAre("off"));
  EXPECT_THAT(agenda.due(start + 10min), ElementsAre("failing", "off"));
}

}  // namespace
}  // namespace hosthook::janitor
