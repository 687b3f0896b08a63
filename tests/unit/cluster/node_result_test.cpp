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
  const auto [row, omitted] = read_termination_message(message, 0);
  EXPECT_EQ(row.outcome, NodeRow::Outcome::Attention);
  EXPECT_GT(omitted, 0U);
  EXPECT_EQ(row.lines.size() + omitted, 50U);

  const std::string log = "{\"time\":\"from stderr\"}\n" + render_json(many_held());
  EXPECT_EQ(read_worker_log(log).value_or(std::vector<Line>{}).size(), 50U);
  EXPECT_FALSE(read_worker_log(log.substr(0, log.size() / 2)));
}

TEST(NodeResult, AnErrorOfAnyLengthFitsToo) {
  Report report = many_held();
  report.error = Error{.what = "cannot", .cause = std::string(5000, '\1')};
  const std::string message = termination_message(report);
  EXPECT_LE(message.size(), 2048U);
  EXPECT_EQ(read_termination_message(message, 1).row.outcome, NodeRow::Outcome::Failed);
}

}  // namespace
}  // namespace hosthook::cluster
