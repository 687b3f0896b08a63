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

  static Put put(const char* name, Guard guard) {
    return {.place = place(name),
            .image = {.content = Content::of_text("ours", 0644), .source = "ours"},
            .guard = std::move(guard)};
  }

  [[nodiscard]] Errc failure_of(const Plan& plan) const {
    return apply(plan, root, ".tmp-").result.error().code;
  }

  using Files = std::map<std::string, std::string>;
  test::TempRoot host;
  Root root = Root::open(host.at("")).value();
};

TEST_F(Executor, NeitherRemovesNorOverwritesAFileThatChanged) {
  host.write("/dir/a", "ours");
  const Expected seen = observe("a");
  host.write("/dir/a", "theirs");
  EXPECT_EQ(failure_of({{Remove{.place = place("a"), .guard = seen}}}), Errc::Changed);
  EXPECT_EQ(failure_of({{put("a", seen)}}), Errc::Changed);
  EXPECT_EQ(failure_of({{put("a", ExpectNothing{})}}), Errc::Changed);
  EXPECT_EQ(host.files("/dir"), (Files{{"/dir/a", "theirs"}}));
}

TEST_F(Executor, DoesNotPlaceASourceThatChangedSinceItWasHashed) {
  host.write("/dir/source", "ours");
  Put copy = put("a", ExpectNothing{});
  copy.image.source = LocalSource{.path = host.at("/dir/source"), .stamp = observe("source").stamp};
  host.write("/dir/source", "something else");
  EXPECT_EQ(failure_of({{copy}}), Errc::Changed);
  EXPECT_FALSE(host.exists("/dir/a"));
}

TEST_F(Executor, FinishesAStagesRemovalsButStartsNoLaterStage) {
  for (const char* path : {"/dir/a", "/dir/b", "/dir/c"}) host.write(path, "ours");
  const auto remove = [&](const char* name) { return Remove{.place = place(name), .guard = observe(name)}; };
  const Plan plan{{remove("a"), remove("b")}, {remove("c")}};
  host.write("/dir/a", "theirs");
  EXPECT_EQ(apply(plan, root, ".tmp-").changed, std::set{Object{.name = place("b").path.str()}});
  EXPECT_EQ(host.files("/dir"), (Files{{"/dir/a", "theirs"}, {"/dir/c", "ours"}}));
}

TEST_F(Executor, RemovesBothHardLinksToAFile) {
  host.write("/dir/a", "ours");
  std::filesystem::create_hard_link(host.at("/dir/a"), host.at("/dir/b"));
  const Plan plan{{Remove{.place = place("a"), .guard = observe("a")},
                   Remove{.place = place("b"), .guard = observe("b")}}};
  EXPECT_TRUE(apply(plan, root, ".tmp-").result);
  EXPECT_TRUE(host.files("/dir").empty());
}

TEST_F(Executor, DoesNotFollowADirectoryThatBecameASymlink) {
  host.write("/dir/a", "ours");
  const Plan plan{{Remove{.place = place("a"), .guard = observe("a")}}};
  std::filesystem::rename(host.at("/dir"), host.at("/elsewhere"));
  std::filesystem::create_symlink("elsewhere", host.at("/dir"));
  EXPECT_EQ(failure_of(plan), Errc::Obstructed);
  EXPECT_TRUE(host.exists("/elsewhere/a"));
}

}  // namespace
}  // namespace hosthook
