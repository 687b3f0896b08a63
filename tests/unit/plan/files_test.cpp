// The plans for files and chain entries: rules 1, 3 to 7, 10 and 13.

#include "plan/inspection.hpp"
#include "plan/paper_node.hpp"

namespace hosthook::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class FilePlans : public testing::Test {
 protected:
  PaperNode node;
  Wanted demo = wanting({{"/bin/demo", "version 1"}, {"/net/05-demo.conflist", config_calling({"demo"})}});
};

TEST_F(FilePlans, TheRecordComesFirstAndTheConfigAfterItsBinary) {
  EXPECT_THAT(
      steps_of(node.install("demo", demo)),
      ElementsAre("write manifests", "write /bin/demo", "write /net/05-demo.conflist", "write manifests"));
}

TEST_F(FilePlans, TheConfigLeavesBeforeItsBinaryAndTheRecordLast) {
  node.install("demo", demo);
  const Planned leaving = node.uninstall("demo");
  EXPECT_THAT(steps_of(leaving),
              ElementsAre("remove /net/05-demo.conflist", "remove /bin/demo", "remove manifests"));
  EXPECT_EQ(ground_for(leaving, "/bin/demo"), Warrant::Ground::WeWroteIt);
}

TEST_F(FilePlans, ASecondInstallPlansNothing) {
  node.install("demo", demo);
  EXPECT_THAT(node.install("demo", demo).plan, IsEmpty());
}

TEST_F(FilePlans, AnOriginalIsCopiedBeforeItIsOverwrittenAndComesBack) {
  node.write("/bin/demo", "the node's own");
  const Planned arriving = node.install("demo", wanting({{"/bin/demo", "ours"}}));
  EXPECT_THAT(steps_of(arriving),
              ElementsAre("write manifests", "write backups", "write /bin/demo", "write manifests"));
  EXPECT_EQ(ground_for(arriving, "/bin/demo"), Warrant::Ground::CopyInState);

  node.uninstall("demo");
  EXPECT_EQ(node.files(), (Files{{"/bin/demo", "the node's own"}}));
  EXPECT_FALSE(node.has_state());
}

TEST_F(FilePlans, AFileThatSomebodyReplacedIsKept) {
  node.install("demo", demo);
  node.write("/bin/demo", "somebody else's");
  EXPECT_THAT(verdicts_on(node.uninstall("demo").report.lines, "/bin/demo"), ElementsAre(Verdict::Kept));
  EXPECT_EQ(node.files(), (Files{{"/bin/demo", "somebody else's"}}));
}

TEST_F(FilePlans, OurCorruptedFileIsSetAsideAndNeverTakenForAnOriginal) {
  node.install("demo", demo);
  node.edit_in_place("/bin/demo", "");
  EXPECT_EQ(ground_for(node.install("demo", demo), "/bin/demo"), Warrant::Ground::CopyInState);
  node.uninstall("demo");
  EXPECT_THAT(node.files(), IsEmpty());
}

TEST_F(FilePlans, TheLastOfTwoInstallationsToLeaveGivesBackTheOriginal) {
  node.write("/bin/shared", "original");
  node.install("first", wanting({{"/bin/shared", "first"}}));
  node.install("second", wanting({{"/bin/shared", "second"}}));
  node.uninstall("second");
  EXPECT_EQ(node.files().at("/bin/shared"), "first");
  node.uninstall("first");
  EXPECT_EQ(node.files().at("/bin/shared"), "original");
}

TEST_F(FilePlans, APluginIsHeldUntilNoConfigCallsIt) {
  node.install("demo", demo);
  node.write("/net/10-site.conflist", config_calling({"demo"}));
  EXPECT_THAT(verdicts_on(node.uninstall("demo").report.lines, "/bin/demo"), ElementsAre(Verdict::Held));
  node.remove("/net/10-site.conflist");
  EXPECT_THAT(steps_of(node.uninstall("demo")), ElementsAre("remove /bin/demo", "remove manifests"));
}

TEST_F(FilePlans, FilesInABaseThatIsOutOfSightAreHeldAndNotTakenForGone) {
  node.install("demo", demo);
  node.remove("/bin/demo");
  Survey survey = node.survey();
  survey.stored.doubts["demo"][HostPath::literal("/bin")] = "its disk is not mounted";
  const Planned leaving = node.apply(plan_uninstall(survey, "demo", nullptr));
  EXPECT_THAT(verdicts_on(leaving.report.lines, "/bin/demo"), ElementsAre(Verdict::Held));
  EXPECT_TRUE(node.survey().stored.ledger.at("demo").files.contains(HostPath::literal("/bin/demo")));
}

TEST_F(FilePlans, NothingIsPlacedWhereADiskIsMissing) {
  Survey survey = node.survey(demo);
  survey.stored.unmounted[HostPath::literal("/bin")] = "its disk is not mounted";
  EXPECT_EQ(plan_install(survey, "demo", demo, {}).error().code, Errc::Obstructed);
}

TEST_F(FilePlans, WhatIsAdoptedIsSetAsideAndCanBeRestored) {
  node.write("/bin/demo", "from an earlier installer");
  const Files before = node.files();
  EXPECT_EQ(ground_for(node.uninstall("demo", &demo), "/bin/demo"), Warrant::Ground::CopyInState);
  EXPECT_THAT(node.files(), IsEmpty());
  node.restore();
  EXPECT_EQ(node.files(), before);
  EXPECT_FALSE(node.has_state());
}

TEST_F(FilePlans, RestoreOverwritesNothingOfAnybodyElses) {
  node.write("/bin/demo", "from an earlier installer");
  node.uninstall("demo", &demo);
  node.write("/bin/demo", "newer");
  const Planned restoring = node.restore();
  EXPECT_THAT(verdicts_on(restoring.report.lines, "/bin/demo"), ElementsAre(Verdict::Blocked));
  EXPECT_THAT(steps_of(restoring), IsEmpty());
}

TEST_F(FilePlans, UpkeepPutsBackWhatIsMissingButFightsNobodyOverAPath) {
  node.install("demo", demo);
  node.remove("/net/05-demo.conflist");
  node.write("/bin/demo", "somebody else's");
  const Planned upkeep = node.install("demo", demo, {.goal = Goal::Upkeep});
  EXPECT_EQ(ground_for(upkeep, "/net/05-demo.conflist"), Warrant::Ground::NothingThere);
  EXPECT_EQ(ground_for(upkeep, "/bin/demo"), std::nullopt);
}

TEST_F(FilePlans, StatusTellsAMissingFileFromAChangedOne) {
  node.install("demo", demo);
  node.remove("/net/05-demo.conflist");
  node.edit_in_place("/bin/demo", "damaged");
  const Survey survey = node.survey();
  const InstallationStatus status = Inspection{survey}.inspect(survey.stored.ledger.at("demo"));
  EXPECT_THAT(verdicts_on(status.lines, "/net/05-demo.conflist"), ElementsAre(Verdict::Missing));
  EXPECT_THAT(verdicts_on(status.lines, "/bin/demo"), ElementsAre(Verdict::Changed));
  EXPECT_TRUE(status.attention);
}

class ChainPlans : public testing::Test {
 protected:
  void SetUp() override {
    node.write("/bin/bridge", "the node's own");
    node.write("/net/10-site.conflist", config_calling({"bridge"}));
    mesh.chain = {{.type = "mesh", .json = R"({"type":"mesh"})"}};
  }

  PaperNode node;
  Wanted mesh = wanting({{"/bin/mesh", "version 1"}});
};

TEST_F(ChainPlans, TheEntryArrivesAfterItsBinaryAndLeavesBeforeIt) {
  const Files before = node.files();
  EXPECT_THAT(
      steps_of(node.install("mesh", mesh)),
      ElementsAre("write manifests", "write /bin/mesh", "write /net/10-site.conflist", "write manifests"));
  EXPECT_THAT(steps_of(node.uninstall("mesh")),
              ElementsAre("write /net/10-site.conflist", "remove /bin/mesh", "remove manifests"));
  EXPECT_EQ(node.files(), before);
}

TEST_F(ChainPlans, TheEntryIsFollowedToItsConfigsNewName) {
  node.install("mesh", mesh);
  node.rename("/net/10-site.conflist", "/net/10-site.conflist.off");
  node.uninstall("mesh");
  EXPECT_EQ(node.files().at("/net/10-site.conflist.off"), config_calling({"bridge"}));
}

TEST_F(ChainPlans, AConfigThatNoLongerParsesHoldsTheEntrysBinary) {
  node.install("mesh", mesh);
  node.edit_in_place("/net/10-site.conflist", node.files().at("/net/10-site.conflist") + "}");
  const Planned leaving = node.uninstall("mesh");
  EXPECT_THAT(verdicts_on(leaving.report.lines, "/bin/mesh"), ElementsAre(Verdict::Held));
  EXPECT_EQ(ground_for(leaving, "/net/10-site.conflist"), std::nullopt);
}

}  // namespace
}  // namespace hosthook::test
