#include "cluster/plugin_users.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace hosthook::cluster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> networks_with(const char* annotation, const char* value) {
  const Json pod{{"metadata", {{"namespace", "own"}, {"annotations", {{annotation, value}}}}}};
  std::vector<std::string> names;
  for (const NetworkName& network : networks_of(pod)) names.push_back(network.full_name());
  return names;
}

TEST(PluginUsers, APodNamesItsNetworksInAnyOfMultussForms) {
  const char* key = "k8s.v1.cni.cncf.io/networks";
  EXPECT_THAT(networks_with(key, "a"), ElementsAre("own/a"));
  EXPECT_THAT(networks_with(key, " a@eth1 ,\n x / b @net2,/c,a,"), ElementsAre("own/a", "own/c", "x/b"));
  EXPECT_THAT(networks_with(key, R"( [{"name": "a", "ips": ["::1"]}, {"name": "b", "namespace": "x"}])"),
              ElementsAre("own/a", "x/b"));
  for (const char* damaged : {"", "[", R"([1, null, {"name": 2}])", R"("a")"})
    EXPECT_THAT(networks_with(key, damaged), IsEmpty()) << damaged;

  EXPECT_THAT(networks_with("v1.multus-cni.io/default-network", "a"), ElementsAre("/a"));
  EXPECT_THAT(networks_with("v1.multus-cni.io/default-network", R"([{"name": "a", "namespace": "x"}])"),
              ElementsAre("x/a"));
  EXPECT_THAT(networks_with("k8s.v1.cni.cncf.io/network-status", R"([{"name": "cbr0"}, {"name": "x/a"}])"),
              ElementsAre("x/a"));
}

TEST(PluginUsers, ADefaultNetworkIsInKubeSystemOrElseAnywhere) {
  std::vector<Definition> definitions{{.id = {.namespace_name = "multus", .name = "a"}, .plugins = {"demo"}}};
  const std::vector<AttachedPod> pods{{.name = "own/web", .networks = {{.namespace_name = "", .name = "a"}}}};
  EXPECT_EQ(users_of({"demo"}, definitions, pods, true).pods.at(0).reason, "it uses demo through multus/a");
  definitions.push_back({.id = {.namespace_name = "kube-system", .name = "a"}, .plugins = {"bridge"}});
  EXPECT_THAT(users_of({"demo"}, definitions, pods, true).pods, IsEmpty());
}

TEST(PluginUsers, TheSummaryNamesOnlyTheFirstFew) {
  std::vector<AttachedPod> pods;
  for (char name = 'a'; name < 'm'; ++name)
    pods.push_back({.name = {name}, .networks = {{.namespace_name = "x", .name = "net"}}});
  EXPECT_EQ(
      users_of({"demo"}, {{.id = {.namespace_name = "x", .name = "net"}, .plugins = {"demo", "macvlan"}}},
               pods, true)
          .summary(),
      "demo is still used by 12 pods (a, b, c, d, e, f, g, h, i, j and 2 more) and 1 "
      "NetworkAttachmentDefinition (x/net)");
}

TEST(PluginUsers, TheRecipeMakesUpForANodesListThatIsCutOff) {
  const std::vector<Definition> definitions{{.plugins = {"told", "whereabouts"}}};
  const Target target{.worker = {.bin_dir = "/opt/cni/bin"}, .installed = "whereabouts"};
  NodeRow row{
      .outcome = NodeRow::Outcome::Planned,
      .lines = {{.verdict = Verdict::Removed, .place = Place::at(HostPath::literal("/opt/cni/bin/told"))}}};
  EXPECT_THAT(leaving_plugins(definitions, target, {row}), ElementsAre("told"));
  row.is_cut_off = true;
  EXPECT_THAT(leaving_plugins(definitions, target, {row}), ElementsAre("told", "whereabouts"));
}

TEST(PluginUsers, OnlyAFewNodesAreAskedHoweverManyHavePods) {
  std::vector<NodeInfo> nodes{{.name = "off"}, {.name = "first", .reachable = true}};
  std::vector<AttachedPod> pods{{.node = "off"}, {.node = "z"}};
  for (char name = 'a'; name <= 'z'; ++name) {
    nodes.push_back({.name = {name}, .reachable = true});
    if (name != 'a') pods.push_back({.node = {name}});
  }
  std::vector<std::string> asked;
  for (const NodeInfo& node : nodes_to_ask(nodes, pods)) asked.push_back(node.name);
  EXPECT_THAT(asked, ElementsAre("first", "z", "b", "c", "d"));
}

}  // namespace
}  // namespace hosthook::cluster
