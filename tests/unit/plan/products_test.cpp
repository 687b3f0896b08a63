// The plans for what a product makes itself: generated files, renames and network state (rules 12 to 14).

#include "plan/paper_node.hpp"

namespace hosthook::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

class GeneratedPlans : public testing::Test {
 protected:
  void SetUp() override { node.write("/net/old.cache", "older than the install"); }

  /// Installs, lets `meanwhile` happen, and tells on what ground the uninstall takes `/net/new.cache`.
  std::optional<Warrant::Ground> fate_after(const auto& meanwhile) {
    node.install("demo", wanting({}, {"/net/*.cache"}));
    meanwhile();
    return ground_for(node.uninstall("demo"), "/net/new.cache");
  }

  PaperNode node;
};

TEST_F(GeneratedPlans, OnlyWhatWasMadeAfterTheInstallIsDeleted) {
  const Files before = node.files();
  EXPECT_EQ(fate_after([&] { node.write("/net/new.cache", "the product's"); }),
            Warrant::Ground::ProductMadeIt);
  EXPECT_EQ(node.files(), before);
}

TEST_F(GeneratedPlans, AnOlderFileStaysWhenItIsRenamedAndEdited) {
  const auto meanwhile = [&] {
    node.rename("/net/old.cache", "/net/new.cache");
    node.edit_in_place("/net/new.cache", "edited");
  };
  EXPECT_EQ(fate_after(meanwhile), std::nullopt);
}

TEST_F(GeneratedPlans, AnOlderFileStaysWhenItIsRenamedIntoThePattern) {
  node.write("/net/notes", "no match at first");
  EXPECT_EQ(fate_after([&] { node.rename("/net/notes", "/net/new.cache"); }), std::nullopt);
}

TEST_F(GeneratedPlans, ACopyOfAnOlderFileIsSetAside) {
  EXPECT_EQ(fate_after([&] { node.write("/net/new.cache", "older than the install"); }),
            Warrant::Ground::CopyInState);
}

TEST_F(GeneratedPlans, WhatMayBeAnOlderFileSavedAnewIsSetAside) {
  const auto meanwhile = [&] {
    node.remove("/net/old.cache");
    node.write("/net/new.cache", "older than the install, and edited");
  };
  EXPECT_EQ(fate_after(meanwhile), Warrant::Ground::CopyInState);
}

TEST_F(GeneratedPlans, WithoutBirthTimesAMatchIsSetAside) {
  node.has_birth_times = false;
  EXPECT_EQ(fate_after([&] { node.write("/net/new.cache", "the product's"); }), Warrant::Ground::CopyInState);
}

TEST_F(GeneratedPlans, WhatRestorePutBackStays) {
  node.write("/net/new.cache", "set aside, and then wanted back");
  const Wanted other = wanting({{"/net/new.cache", ""}});
  node.uninstall("other", &other);
  EXPECT_EQ(fate_after([&] { node.restore(); }), std::nullopt);
  EXPECT_TRUE(node.files().contains("/net/new.cache"));
}

TEST(RenamePlans, AnUpgradeThatDropsTheRenameStillUndoesItOnUninstall) {
  PaperNode node;
  node.write("/bin/bridge", "the node's own");
  node.write("/net/10-site.conflist", config_calling({"bridge"}));
  const Files before = node.files();
  Wanted renaming;
  renaming.renames = {{.suffix = ".demo_bak"}};
  node.install("demo", renaming);
  node.rename("/net/10-site.conflist", "/net/10-site.conflist.demo_bak");
  node.install("demo", {});
  node.uninstall("demo");
  EXPECT_EQ(node.files(), before);
}

class NetworkPlans : public testing::Test {
 protected:
  static NetworkClaim links(const char* pattern) {
    return {.kind = claim_kinds::kLink, .fields = {{"name", pattern}}};
  }
  static Wanted claiming(const char* pattern) {
    Wanted wanted;
    wanted.network = {links(pattern)};
    return wanted;
  }
  void add_link(const char* name, const char* vital = "") {
    network.parts.push_back({.object = {.kind = claim_kinds::kLink, .name = name},
                             .fields = {{"name", name}},
                             .vital = vital,
                             .handle = net::OvsBridge{}});
    node.network = network;
  }

  net::Network network;
  PaperNode node;
};

TEST_F(NetworkPlans, ALinkThatTheInstallSawStays) {
  add_link("demo0");
  node.install("demo", claiming("demo*"));
  add_link("demo1");
  EXPECT_THAT(steps_of(node.uninstall("demo")),
              ElementsAre("tear down demo1", "remove manifests", "remove manifests"));
}

TEST_F(NetworkPlans, WhateverMatchesGoesIfTheInstallCouldNotLook) {
  node.install("demo", claiming("demo*"));
  add_link("demo0");
  EXPECT_THAT(steps_of(node.uninstall("demo")), Contains("tear down demo0"));
}

TEST_F(NetworkPlans, TheUplinkNeverGoes) {
  node.install("demo", claiming("demo*"));
  add_link("demo0", "it carries the default route");
  const Planned leaving = node.uninstall("demo");
  EXPECT_THAT(steps_of(leaving), Not(Contains("tear down demo0")));
  EXPECT_THAT(verdicts_on(leaving.report.lines, "demo0"), ElementsAre(Verdict::Blocked));
}

TEST_F(NetworkPlans, AnUpgradeKeepsADroppedClaimUnlessItIsRetracted) {
  node.install("demo", claiming("kept*"));
  node.install("demo", claiming("wide*"));
  Wanted latest;
  latest.retracted = {links("wide*")};
  node.install("demo", latest);
  add_link("kept0");
  add_link("wide0");
  EXPECT_THAT(steps_of(node.uninstall("demo")), ElementsAre("tear down kept0", "remove manifests"));
}

TEST_F(NetworkPlans, ANetworkThatIsOutOfSightStaysInTheRecord) {
  node.install("demo", claiming("demo*"));
  EXPECT_THAT(verdicts_on(node.uninstall("demo").report.lines, "demo"), ElementsAre(Verdict::Held));
  EXPECT_THAT(node.survey().stored.ledger.at("demo").network, ElementsAre(links("demo*")));
}

}  // namespace
}  // namespace hosthook::test
