#include "cluster/worker_recipe.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "recipe/built_in.hpp"
#include "recipe/trimming.hpp"

namespace hosthook::cluster {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(WorkerRecipe, WorkersGetNoKeyThatTheFirstReleaseLacksAndEveryLineKeepsItsNumber) {
  EXPECT_EQ(text_for_workers("apiVersion: hosthook/v1\n"
                             "leaves:\n"
                             "- Its logs\n"
                             "  stay.\n"
                             "# A comment.\n"
                             "- So do its sysctls.\n"
                             "name: demo\n"
                             "needs: [{port: 1}]\n"),
            "apiVersion: hosthook/v1\n\n\n\n\n\nname: demo\n\n");
  EXPECT_EQ(text_for_workers("network:\n  annotations: [ab]\n  links: [ab]\n"),
            "network:\n\n  links: [ab]\n");
  EXPECT_EQ(text_for_workers("name: demo\nnetwork:\n  annotations:\n  - ab\n"), "name: demo\n\n\n\n");
  for (const auto& [name, text] : built_in_texts()) {
    const Recipe sent = recipe_for({}, text_for_workers(std::string{text}), name).value();
    EXPECT_TRUE(sent.leaves.empty() && sent.needs.empty()) << name;
    EXPECT_EQ(sent.generated.size(), recipe_in_pod(name).generated.size()) << name;
  }
}

TEST(WorkerRecipe, AWorkerThatAdoptsEntriesIsNotToldWhichConfigsGotThem) {
  EXPECT_EQ(text_for_workers("chainInto: all\nchain: [{type: a}]\n"), "\nchain: [{type: a}]\n");
}

TEST(WorkerRecipe, AVariableThatOnlyThePodHasDoesNotHideTheNetwork) {
  const Recipe recipe = recipe_in_pod(R"(apiVersion: hosthook/v1
files: [{path: "${env.DIR}/a", content: "${env.TEXT}"}]
chain: [{type: a, mtu: "${int:env.MTU}"}]
network: {links: [demo0]})");
  EXPECT_EQ(recipe.node_claims().size(), 1U);
}

TEST(WorkerRecipe, WorkersNeitherWaitForAFileNorAdoptOneThatMayBeTheNodes) {
  EXPECT_EQ(text_for_workers("files:\n"
                             "- from: a\n"
                             "  ifAbsent: true\n"
                             "  path: /a\n"
                             "- from: b\n"
                             "  ifAbsent: false\n"
                             "  path: /b\n"
                             "  when:\n"
                             "    port: 1\n"),
            "files:\n\n\n\n- from: b\n\n  path: /b\n\n\n");
  EXPECT_EQ(text_for_workers("files:\n  - {path: /a, from: a, ifAbsent: true}\n"), "files:\n\n");
}

TEST(WorkerRecipe, ATextThatCannotBeCutByLinesIsSentWhole) {
  for (const char* text : {"{apiVersion: hosthook/v1, leaves: [It stays.], name: demo}",
                           "apiVersion: hosthook/v1\nleaves: [&name demo]\nname: *name\n"})
    EXPECT_EQ(text_for_workers(text), text);
}

TEST(WorkerRecipe, ABuiltInPathThatWorkersDoNotMountIsNamedAndNotSent) {
  const std::string text{built_in_texts().at("multus")};
  WorkerSettings worker{.bin_dir = "/opt/cni/bin", .net_dir = "/etc/cni/net.d"};
  EXPECT_TRUE(check_mounts(recipe_in_pod("multus"), worker));
  const Adoption narrow = adoption_for(text, worker);
  EXPECT_THAT(narrow.leaves.front(), HasSubstr("/run/multus/multus.sock, /var/lib/cni/multus."));
  EXPECT_TRUE(unmounted_paths(recipe_for(worker, narrow.text, {}).value(), worker).empty());
  EXPECT_THAT(narrow.text, HasSubstr("${hostCNIBinDir}/multus-shim"));

  worker.whole_host = true;
  EXPECT_THAT(adoption_for(text, worker).text, HasSubstr("/var/lib/cni/multus/*"));
  EXPECT_THAT(adoption_for(text, worker).leaves.front(), Not(HasSubstr("mount")));
}

TEST(WorkerRecipe, AnyOtherPathThatWorkersDoNotMountIsRefused) {
  const WorkerSettings worker{.bin_dir = "/opt/cni/bin", .net_dir = "/etc/cni/net.d"};
  EXPECT_FALSE(check_mounts(recipe_in_pod("kubelet-sockets"), worker));
  EXPECT_FALSE(
      check_mounts(recipe_in_pod(std::string{built_in_texts().at("multus")} + "# Edited.\n"), worker));
}

}  // namespace
}  // namespace hosthook::cluster
