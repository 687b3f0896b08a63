#include "reset/reset.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "commands/names.hpp"
#include "node/processes.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

Result<> check_request(const Request& request, bool dry_run) {
  TRY(check_only(request.only, kSteps, "step"));
  if (request.yes || dry_run) return {};
  return fail(Errc::BadInput, "cannot reset this node; nothing was changed",
              "that ends every pod on it and removes its pod network, so it needs --yes",
              "see the plan with --dry-run, then run again with --yes");
}

Result<> check_kubelet(const Node& node, bool dry_run, Report& report) {
  const auto sign = TRY(sign_of_kubelet(node));
  if (!sign) return {};
  const std::string remedy = "stop it first: " + node.stop_kubelet;
  if (!dry_run)
    return fail(Errc::Obstructed, "cannot reset this node; nothing was changed",
                *sign + ", and would start the pods again", remedy);
  report.warnings.push_back(*sign + "; " + remedy);
  return {};
}

Report run_steps(Pass pass) {
  std::optional<std::string> needed;
  for (const Step& step : kSteps) {
    if (!pass.wants(step.name)) continue;
    if (step.after_pods && !needed) needed = pass.foresees ? "" : needed_by_pods(pass);
    const std::size_t first = pass.report.lines.size();
    if (step.after_pods && !needed->empty()) {
      pass.report.lines.push_back({.verdict = Verdict::Blocked,
                                   .reason = *needed,
                                   .object = Object{.kind = "step", .name = step.name}});
    } else if (const auto result = step.run(pass); !result) {
      pass.note_failure(result.error());
    }
    for (Line& line : std::span{pass.report.lines}.subspan(first)) line.step = step.name;
  }
  if (const auto result = needed == "" ? finish_uninstalls(pass) : Result<>{}; !result)
    pass.note_failure(result.error());
  return std::move(pass.report);
}

/// A change stands unless its subject is still there. Then the reason is why it failed, if that is known.
/// A failure stands too where its step could not look again.
std::vector<Line> reconcile(const std::vector<Line>& done, std::vector<Line> seen) {
  std::map<Object, std::string> failures;
  for (const Line& line : done) {
    if (line.verdict == Verdict::Held) failures[line.subject()] = line.reason;
  }
  std::set<Object> left;
  std::set<std::string> blind;
  for (Line& line : seen) {
    if (line.verdict == Verdict::Unknown) blind.insert(line.step);
    left.insert(line.subject());
    if (!is_change(line.verdict)) continue;
    line.verdict = Verdict::Held;
    line.reason = failures.try_emplace(line.subject(), "it is still there").first->second;
  }
  std::vector<Line> lines;
  std::ranges::copy_if(done, std::back_inserter(lines), [&](const Line& line) {
    const bool passing = line.verdict == Verdict::Held || line.verdict == Verdict::Unknown ||
                         (line.object && needs_attention(line.verdict));
    const bool stands = line.verdict == Verdict::Held && blind.contains(line.step);
    return (!passing || stands) && !left.contains(line.subject());
  });
  std::ranges::move(seen, std::back_inserter(lines));
  return lines;
}

/// Step by step, and each subject once, since a dry run finds a thing in every step that could remove it.
void arrange(Report& report) {
  std::set<std::pair<Object, Verdict>> said;
  std::erase_if(report.lines,
                [&](const Line& line) { return !said.emplace(line.subject(), line.verdict).second; });
  for (Line& line : report.lines) {
    if (line.step.empty()) line.step = report.part<ResetBody>().steps.back();
  }
}

void conclude(Report& report, std::optional<Error> failure) {
  const auto left = std::ranges::count_if(report.lines, [](const Line& line) {
    return line.verdict == Verdict::Held && line.object && line.step == kSteps.front().name;
  });
  if (left > 0) {
    report.error = {.what = "cannot clear this node",
                    .cause = counted(static_cast<std::size_t>(left), "sandbox or container") + " did not go",
                    .remedy = "mend what the runtime says of each, or restart it, then run again"};
  } else if (!report.error && report.outcome() != ExitCode::Done) {
    report.error = std::move(failure);
  }
  // Exit 2 would say that nothing was changed.
  if (report.error && !report.dry_run) report.error->code = Errc::System;
}

}  // namespace

Report run(const RunOptions& options, const Request& request) {
  Report done;
  Report whole = run_command(options, "reset", "", [&](Driver& driver) -> Result<> {
    const Node& node = *driver.node;
    Report& report = *driver.report;
    TRY(check_request(request, options.dry_run));
    TRY(check_kubelet(node, options.dry_run, report));
    TRY(node.check_discovery());
    Outset outset = TRY(observe_outset(driver));
    Pass pass{.whole_run = &driver,
              .node = &node,
              .options = options,
              .request = &request,
              .outset = &outset,
              .deadline = Deadline{options.timeout}};
    ResetBody& body = report.body.emplace<ResetBody>();
    for (const Step& step : kSteps) {
      if (pass.wants(step.name)) body.steps.emplace_back(step.name);
    }
    pass.foresees = options.dry_run && pass.wants("sandboxes");
    done = run_steps(pass);
    pass.options.dry_run = true;
    Report seen = options.dry_run ? done : run_steps(pass);
    report.lines = options.dry_run ? std::move(seen.lines) : reconcile(done.lines, std::move(seen.lines));
    report.error = std::move(seen.error);
    arrange(report);
    conclude(report, done.error);
    return {};
  });
  whole.set_aside_id = done.set_aside_id;
  whole.next = std::move(done.next);
  return whole;
}

}  // namespace hosthook::reset
