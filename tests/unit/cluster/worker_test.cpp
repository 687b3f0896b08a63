#include "cluster/worker.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace hosthook::cluster {
namespace {

WorkerSettings every_setting() {
  return {.bin_dir = "/$bin",
          .net_dir = "/net",
          .kubelet_dir = "/kubelet",
          .state_dir = "/state",
          .host_network = true};
}

UninstallTask adoption() {
  return {.name = "demo",
          .recipe = "path: ${hostCNIBinDir}/$$",
          .writer_namespace = "net",
          .stopped_writers = {"uid"},
          .installed_before = "2026-01-01T00:00:00Z",
          .changed_before = "2026-01-01T00:01:00Z",
          .set_aside_id = "id"};
}

/// Without the arguments that every task has.
std::string own_arguments(const Task& task) {
  const std::string line = shell_line(worker_arguments(task, {}, {}));
  return line.substr(0, line.find(" --hook"));
}

TEST(Worker, EachTaskIsANodeCommand) {
  EXPECT_EQ(own_arguments(StatusTask{}), "status");
  EXPECT_EQ(own_arguments(StatusTask{.name = "demo"}), "status demo");
  EXPECT_EQ(own_arguments(RestoreTask{}), "restore");
  EXPECT_EQ(own_arguments(RestoreTask{.id = "id", .discard = true, .dry_run = true}),
            "restore id --missing-ok --discard --dry-run");
  EXPECT_EQ(own_arguments(DoctorTask{.fix = true, .only = {"a", "b"}, .set_aside_id = "id"}),
            "doctor --set-aside-id=id --fix --only=a --only=b");
  EXPECT_EQ(own_arguments(UninstallTask{
                .name = "demo", .no_adopt = true, .writer_namespace = "net", .stopped_writers = {"uid"}}),
            "uninstall demo --writer=net/ --writer=net/uid --no-adopt");
}

TEST(Worker, OnlyATaskThatChangesTheNodeMayWriteToIt) {
  const auto is_read_only = [](const Task& task) {
    const Json pod = worker_spec({.state_dir = "/state"}, task, {});
    return json_at(pod, "/containers/0/volumeMounts/0/readOnly") == true;
  };
  EXPECT_TRUE(is_read_only(StatusTask{}));
  EXPECT_TRUE(is_read_only(DoctorTask{}));
  EXPECT_TRUE(is_read_only(RestoreTask{}));
  EXPECT_FALSE(is_read_only(DoctorTask{.fix = true}));
  EXPECT_FALSE(is_read_only(RestoreTask{.id = "id"}));
  EXPECT_FALSE(is_read_only(adoption()));
}

TEST(Worker, AnUninstallsScopeIsReadBackFromItsPod) {
  for (const UninstallTask& task : {adoption(), UninstallTask{.name = "demo", .no_adopt = true}}) {
    const Json pod = worker_spec(every_setting(), task, {.name = "node", .runtime = "containerd://2"});
    EXPECT_EQ(scope_of_worker(pod), UninstallScope::of(task, every_setting()));
  }
  EXPECT_FALSE(scope_of_worker(worker_spec(every_setting(), StatusTask{.name = "demo"}, {})));
}

TEST(Worker, AJobOfTheFirstReleaseIsUnderstoodAndOneWithAnUnknownFlagIsNot) {
  Json pod = Json::parse(R"({"containers": [{
    "args": ["uninstall", "demo", "--installed-before=2025-01-01T00:00:00Z", "--writer=net/", "--writer=net/other",
             "--adopt", "--set-aside-id=other", "--changed-before=2025-01-01T00:00:00Z", "--hook", "--output=json",
             "--log-format=json", "--termination-log=/dev/termination-log", "--root=/host", "--state-dir=/state",
             "--cni-bin-dir=/$$bin", "--cni-net-dir=/net", "--kubelet-dir=/kubelet", "--runtime=cri-o://1",
             "--recipe=env:HOSTHOOK_RECIPE", "--host-network"],
    "env": [{"name": "HOSTHOOK_RECIPE", "value": "path: $${hostCNIBinDir}/$$$$"},
            {"name": "HOSTHOOK_NODE_ADDRESS", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}]}]})");
  EXPECT_EQ(scope_of_worker(pod), UninstallScope::of(adoption(), every_setting()));
  pod["containers"][0]["args"].push_back("--of-a-later-release");
  EXPECT_FALSE(scope_of_worker(pod));
}

}  // namespace
}  // namespace hosthook::cluster
