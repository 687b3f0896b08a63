#include "cluster/node_result.hpp"

#include <gtest/gtest.h>

#include "cli/render.hpp"

namespace hosthook::cluster {
namespace {

Report many_held() {
  Report report{.command = "uninstall", .name = "demo"};
  for (int number = 0; number < 100; ++number) {
    const Place place = Place::at(HostPath::literal("/bin")) / std::to_string(number);
    report.lines.push_back(
        {.verdict = number % 2 == 0 ? Verdict::Held : Verdict::Removed, .place = place, .reason = "called"});
  }
  return report;
}

TEST(NodeResult, ALongOneFitsATerminationMessageAndTheLogHasTheRest) {
  const std::string message = termination_message(many_held());
  EXPECT_LE(message.size(), 2048U);
  const auto [row, omitted, listing_sha256] = read_termination_message(message, 0);
  EXPECT_EQ(row.outcome, NodeRow::Outcome::Attention);
  EXPECT_GT(omitted, 0U);
  EXPECT_EQ(row.lines.size() + omitted, 50U);

  const std::string log = "{\"time\":\"from stderr\"}\n" + render_json(many_held());
  NodeRow whole;
  EXPECT_FALSE(read_worker_log(log.substr(0, log.size() / 2), whole));
  EXPECT_TRUE(read_worker_log(log, whole));
  EXPECT_EQ(whole.lines.size(), 50U);
}

TEST(NodeResult, WhatARecipeLeavesTakesOnlyTheRoomThatIsOver) {
  Report report{.command = "uninstall", .name = "demo"};
  report.leaves = {"Its logs stay.", std::string(3000, 'x')};
  const auto [row, omitted, listing_sha256] = read_termination_message(termination_message(report), 0);
  EXPECT_EQ(row.leaves, std::vector<std::string>{"Its logs stay."});
  EXPECT_EQ(omitted, 0U);
}

TEST(NodeResult, TheDryRunOfAnUninstallAlsoPassesOnWhatWouldChange) {
  Report report = many_held();
  report.dry_run = true;
  const auto [row, omitted, listing_sha256] = read_termination_message(termination_message(report), 0);
  EXPECT_EQ(row.lines.size() + omitted, 100U);
  NodeRow whole;
  EXPECT_TRUE(read_worker_log(render_json(report), whole));
  EXPECT_EQ(whole.lines.size(), 100U);
}

TEST(NodeResult, InstallationsThatDoNotFitAreInTheLog) {
  StatusBody body;
  for (int number = 0; number < 100; ++number) {
    body.installations.push_back({.identity = {.name = std::to_string(number),
                                               .aliases = {"old"},
                                               .recipe_hash = "abc",
                                               .pod_namespace = "net"}});
  }
  const Report report{.command = "status", .body = body};
  const std::string message = termination_message(report);
  EXPECT_LE(message.size(), 2048U);
  auto [row, omitted, listing_sha256] = read_termination_message(message, 0);
  EXPECT_EQ(row.installations.size() + omitted, 100U);
  EXPECT_EQ(row.installations.at(0), body.installations.front().identity);
  EXPECT_TRUE(read_worker_log(render_json(report), row));
  EXPECT_EQ(row.installations.at(99), body.installations.back().identity);
}

TEST(NodeResult, AnErrorOfAnyLengthFitsToo) {
  Report report = many_held();
  report.error = Error{.what = "cannot", .cause = std::string(5000, '\1')};
  const std::string message = termination_message(report);
  EXPECT_LE(message.size(), 2048U);
  EXPECT_EQ(read_termination_message(message, 1).row.outcome, NodeRow::Outcome::Failed);
}

TEST(NodeResult, ASnapshotIsTakenFromTheLogOnlyIfAllOfItIsThere) {
  const std::string text = "{\"items\":[\n1,\n2\n]}\n";
  const std::string sha256 =
      read_termination_message(termination_message({.body = Listing{.text = text}}), 0).listing_sha256;
  const std::string warning = "{\"time\":\"now\"}\n";
  EXPECT_EQ(read_listing(warning + text + warning, sha256), text);
  EXPECT_EQ(read_listing(text.substr(text.find('1')), sha256), std::nullopt);
  EXPECT_EQ(read_listing("", sha256), std::nullopt);
}

}  // namespace
}  // namespace hosthook::cluster
