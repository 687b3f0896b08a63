#include "engine/executor.hpp"

#include <gtest/gtest.h>

#include "support/temp_root.hpp"

namespace hosthook {
namespace {

/// Someone changes the node between the plan and its execution (rule 4).
class Executor : public testing::Test {
 protected:
  static Place place(const char* name) { return Place::at(HostPath::literal("/dir")) / name; }

  [[nodiscard]] Expected observe(const char* name) const {
    const auto dir = root.open(place(name).parent()).value();
    const auto seen = dir ? dir->inspect(name).value().value_or(Inspected{}) : Inspected{};
    return {.content = seen.file.content, .stamp = seen.stamp};
  }

  /// With the warrant that we wrote what is there now.
  [[nodiscard]] Remove remove(const char* name) const {
    const Expected seen = observe(name);
    return {.place = place(name),
            .warrant = Warrant::we_wrote(seen.content, {seen.content}).value_or(Warrant::nothing_there()),
            .expected = seen};
  }

  static Put put(const char* name, Warrant warrant, Expected seen = {}) {
    return {.place = place(name),
            .image = Image{.content = Content::of_text("ours", 0644), .source = "ours"},
            .warrant = std::move(warrant),
            .expected = std::move(seen)};
  }

  [[nodiscard]] Applied run(const Plan& plan, StateLock::Mode mode = StateLock::Mode::Change) const {
    const StateLayout state{.top = Place::at(HostPath::literal("/state"))};
    return apply(plan, root, StateLock::acquire(root, state, mode, Deadline{Duration{0}}).value());
  }

  [[nodiscard]] Errc failure_of(const Plan& plan) const { return run(plan).result.error().code; }

  using Files = std::map<std::string, std::string>;
  test::TempRoot host;
  Root root = Root::open(host.at("")).value();
};

TEST_F(Executor, NeitherRemovesNorOverwritesAFileThatChanged) {
  host.write("/dir/a", "ours");
  const Remove removal = remove("a");
  host.write("/dir/a", "theirs");
  EXPECT_EQ(failure_of({{removal}}), Errc::Changed);
  EXPECT_EQ(failure_of({{put("a", removal.warrant, removal.expected)}}), Errc::Changed);
  EXPECT_EQ(failure_of({{put("a", Warrant::nothing_there())}}), Errc::Changed);
  EXPECT_EQ(host.files("/dir"), (Files{{"/dir/a", "theirs"}}));
}

TEST_F(Executor, NoRemovalOrWriteCanBeBuiltWithoutAWarrant) {
  EXPECT_FALSE(std::is_default_constructible_v<Remove>);
  EXPECT_FALSE(std::is_default_constructible_v<Put>);
  EXPECT_FALSE(Warrant::we_wrote(Content::of_text("theirs", 0644), {Content::of_text("ours", 0644)}));
  EXPECT_FALSE(Warrant::product_made(Content::of_text("now", 0644), Content::of_text("when judged", 0644)));
}

TEST_F(Executor, BelievesInACopyOnlyIfItIsWholeAndRecorded) {
  host.write("/dir/a", "theirs");
  const Expected seen = observe("a");
  const Plan plan{
      {Remove{.place = place("a"), .warrant = Warrant::copy_in_state(seen.content), .expected = seen}}};
  host.write("/state/backups/" + seen.content.sha256, "rotten");
  host.write("/state/set-aside/one/" + seen.content.sha256, "theirs");
  EXPECT_EQ(failure_of(plan), Errc::System);
  EXPECT_TRUE(host.exists("/dir/a"));

  host.write("/state/set-aside/one/record.json", "{}");
  EXPECT_TRUE(run(plan).result);
  EXPECT_FALSE(host.exists("/dir/a"));
}

TEST_F(Executor, DoesNotTakeAFileOutsideStateForItsOwnByName) {
  host.write("/dir/a", "theirs");
  EXPECT_EQ(failure_of({{Remove{.place = place("a"), .warrant = Warrant::our_own_name()}}}), Errc::System);
  EXPECT_EQ(failure_of({{put("a", Warrant::our_own_name())}}), Errc::System);
  EXPECT_EQ(host.files("/dir"), (Files{{"/dir/a", "theirs"}}));
}

TEST_F(Executor, RefusesASharedLock) {
  host.write("/dir/a", "ours");
  EXPECT_THROW(std::ignore = run({{remove("a")}}, StateLock::Mode::Read), std::logic_error);
  EXPECT_TRUE(host.exists("/dir/a"));
}

TEST_F(Executor, DoesNotPlaceASourceThatChangedSinceItWasHashed) {
  host.write("/dir/source", "ours");
  Put copy = put("a", Warrant::nothing_there());
  const Expected source = observe("source");
  copy.image = Image{.content = source.content,
                     .source = LocalSource{.path = host.at("/dir/source"), .stamp = source.stamp}};
  host.write("/dir/source", "something else");
  EXPECT_EQ(failure_of({{copy}}), Errc::Changed);
  EXPECT_FALSE(host.exists("/dir/a"));
}

TEST_F(Executor, FinishesAStagesRemovalsButStartsNoLaterStage) {
  for (const char* path : {"/dir/a", "/dir/b", "/dir/c"}) host.write(path, "ours");
  const Plan plan{{remove("a"), remove("b")}, {remove("c")}};
  host.write("/dir/a", "theirs");
  EXPECT_EQ(run(plan).changed, std::set{Object{.name = place("b").path.str()}});
  EXPECT_EQ(host.files("/dir"), (Files{{"/dir/a", "theirs"}, {"/dir/c", "ours"}}));
}

TEST_F(Executor, RemovesBothHardLinksToAFile) {
  host.write("/dir/a", "ours");
  std::filesystem::create_hard_link(host.at("/dir/a"), host.at("/dir/b"));
  const Plan plan{{remove("a"), remove("b")}};
  EXPECT_TRUE(run(plan).result);
  EXPECT_TRUE(host.files("/dir").empty());
}

TEST_F(Executor, DoesNotFollowADirectoryThatBecameASymlink) {
  host.write("/dir/a", "ours");
  const Plan plan{{remove("a")}};
  std::filesystem::rename(host.at("/dir"), host.at("/elsewhere"));
  std::filesystem::create_symlink("elsewhere", host.at("/dir"));
  EXPECT_EQ(failure_of(plan), Errc::Obstructed);
  EXPECT_TRUE(host.exists("/elsewhere/a"));
}

}  // namespace
}  // namespace hosthook
