#include <algorithm>

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "observe/surveyor.hpp"
#include "plan/planners.hpp"

namespace hosthook {
namespace {

Result<Planned> plan_from_record(const Node& node, const StoredState& stored, const RestoreRequest& request) {
  const auto found = std::ranges::find(stored.set_aside, request.id, &SetAside::id);
  if (found == stored.set_aside.end()) {
    constexpr const char* kNoSuchId = "nothing is set aside under that id";
    if (request.missing_ok) return Planned{.report = {.note = kNoSuchId}};
    return fail(Errc::BadInput, fmt::format("cannot find '{}'", request.id), kNoSuchId,
                "hosthook restore, with no id, lists them");
  }
  const SetAside& record = *found;
  const Survey seen = TRY(survey(node, stored, record));
  return request.discard ? plan_discard(seen, record) : plan_restore(seen, record);
}

}  // namespace

Report restore(const RunOptions& options, const RestoreRequest& request) {
  return run_command(options, "restore", request.id, [&](Driver& driver) -> Result<> {
    driver.report->body = RestoreBody{};
    const Planner act = [&](const StoredState& stored) {
      return plan_from_record(*driver.node, stored, request);
    };
    const Planner list = [](const StoredState& stored) -> Result<Planned> {
      Planned planned{.report = {.note = "nothing is set aside"}};
      auto& sets = planned.report.body.emplace<RestoreBody>().sets;
      for (const SetAside& record : stored.set_aside) sets.push_back(describe(record));
      return planned;
    };
    return request.id.empty() ? driver.converge(StateLock::Mode::Read, list)
                              : driver.converge(StateLock::Mode::Change, act);
  });
}

}  // namespace hosthook
