#include "cluster/probe.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace hosthook::cluster {
namespace {

using namespace std::chrono_literals;
using enum Probe::Outcome;
using Warnings = std::map<std::string, std::string>;

std::optional<Probe::Outcome> outcome_of(const ProbeProgress& progress) {
  const auto probe = judge_probe(progress);
  return probe ? std::optional{probe->outcome} : std::nullopt;
}

Pod being_created() { return {.waiting_reason = "ContainerCreating"}; }

TEST(Probe, AFailedSandboxIsReportedAtOnceInThePluginsOwnWords) {
  const Warnings warnings{
      {"FailedCreatePodSandBox", R"(rpc error: for sandbox "a": plugin type="x" failed: no)"}};
  const Probe probe = judge_probe({.pod = being_created(), .warnings = warnings}).value_or(Probe{});
  EXPECT_EQ(probe.outcome, NoNetwork);
  EXPECT_THAT(probe.detail, testing::EndsWith(R"(network: plugin type="x" failed: no)"));
}

TEST(Probe, AKubeletGetsTimeToLearnOfANewConfig) {
  const Warnings warnings{{"NetworkNotReady", "cni plugin not initialized"}};
  EXPECT_EQ(outcome_of({.pod = being_created(), .since_created = 6s, .warnings = warnings}), std::nullopt);
  EXPECT_EQ(outcome_of({.pod = being_created(), .since_created = 12s, .warnings = warnings}), NoNetwork);
}

TEST(Probe, APodThatRunsIsJudgedByItsTrafficWhateverWentWrongBefore) {
  const Warnings warnings{{"FailedCreatePodSandBox", "at first"}};
  EXPECT_EQ(outcome_of({.pod = {.running = true, .ready = true}, .warnings = warnings}), Passed);
  EXPECT_EQ(outcome_of({.pod = {.running = true}, .since_created = 40s, .warnings = warnings}), std::nullopt);
  EXPECT_EQ(outcome_of({.pod = {.running = true}, .since_running = 10s}), NoTraffic);
}

TEST(Probe, WithoutEventsAPodThatGetsNoNetworkFailsInTheEnd) {
  EXPECT_EQ(outcome_of({.pod = being_created(), .since_created = 29s}), std::nullopt);
  EXPECT_EQ(outcome_of({.pod = being_created(), .since_created = 30s}), NoNetwork);
  EXPECT_EQ(
      outcome_of({.pod = being_created(), .since_created = 61s, .patience = kWaitForNetworkAfterAFailure}),
      std::nullopt);
}

TEST(Probe, WhatIsNotTheNetworksFaultProvesNothing) {
  for (const Pod& pod :
       {Pod{.ended = true, .turned_away = true}, Pod{.waiting_reason = "ImagePullBackOff"},
        Pod{.exit_code = 2}, Pod{.has_address = true, .waiting_reason = "ContainerCreating"}, Pod{}})
    EXPECT_EQ(outcome_of({.pod = pod, .since_created = 30s}), NotRun);
}

}  // namespace
}  // namespace hosthook::cluster
