#include <algorithm>

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "observe/surveyor.hpp"
#include "plan/planners.hpp"

namespace hosthook {
namespace {

Result<Planned> observe_and_plan_restore(const Node& node, const StoredState& stored,
                                         const RestoreRequest& request) {
  const auto found = std::ranges::find(stored.set_aside, request.id, &SetAside::id);
  if (found != stored.set_aside.end()) {
    const Survey seen = TRY(survey(node, stored, *found));
    return request.discard ? plan_discard(seen, *found) : plan_restore(seen, *found);
  }

  const auto unreadable = stored.unreadable_set_aside.find(request.id);
  const bool damaged = unreadable != stored.unreadable_set_aside.end();
  if (damaged && !request.discard) return Failure{unreadable->second};
  const auto is_its_folder = [&](const Place& folder) { return folder.path.name() == request.id; };
  if (damaged || std::ranges::any_of(stored.litter_folders, is_its_folder)) {
    const SetAside record{.id = request.id};
    const Survey seen = TRY(survey(node, stored, record));
    // Any plan first clears what an interrupted run has left.
    Planned planned = TRY(damaged ? plan_discard(seen, record) : plan_restore(seen, record));
    planned.report.note = damaged ? "its damaged record and its files are discarded"
                                  : "what an interrupted run had left is cleared";
    return planned;
  }

  constexpr const char* kNoSuchId = "nothing is set aside under that id";
  if (request.missing_ok) return Planned{.report = {.note = kNoSuchId}};
  return fail(Errc::BadInput, fmt::format("cannot find '{}'", request.id), kNoSuchId,
              "hosthook restore, with no id, lists them");
}

}  // namespace

Report restore(const RunOptions& options, const RestoreRequest& request) {
  return run_command(options, "restore", request.id, [&](Driver& driver) -> Result<> {
    driver.report->body = RestoreBody{};
    const Planner act = [&](const StoredState& stored) {
      return observe_and_plan_restore(*driver.node, stored, request);
    };
    const Planner list = [&](const StoredState& stored) -> Result<Planned> {
      Planned planned{.report = {.note = "nothing is set aside"}};
      auto& sets = planned.report.body.emplace<RestoreBody>().sets;
      for (const SetAside& record : stored.set_aside) sets.push_back(listing_of(record));
      for (const auto& [id, error] : stored.unreadable_set_aside)
        planned.report.lines.push_back({.verdict = Verdict::Unknown,
                                        .place = driver.node->dirs.state.set_aside() / id,
                                        .reason = error.cause + "; " + error.remedy});
      return planned;
    };
    return request.id.empty() ? driver.converge(StateLock::Mode::Read, list)
                              : driver.converge(StateLock::Mode::Change, act);
  });
}

}  // namespace hosthook
