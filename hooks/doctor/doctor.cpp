#include "doctor/doctor.hpp"

#include "doctor/checks.hpp"
#include "lifecycle/run.hpp"
#include "lifecycle/schedule.hpp"
#include "lifecycle/steps.hpp"

namespace hosthook::doctor {
namespace {

Planned examine(const Evidence& evidence) {
  const Survey& survey = evidence.survey;
  Ledger ledger = survey.stored.ledger;
  ledger[""] = {.phase = Phase::Uninstalling, .bin_dir = survey.dirs.bin, .net_dir = survey.dirs.net};
  Examination exam{.evidence = &evidence, .draft = Draft{survey, "", ledger}, .check = "discovery"};
  exam.draft.view.reveal();  // The runtime sees the chain entries too.
  Primary primary = primary_after(exam.draft, survey.dirs.net);
  for (const auto& [path, cause] : evidence.unreadable) exam.unknown(Place::at(path), cause);
  for (const Check& check : kChecks) {
    exam.check = check.name;
    if (evidence.wants(check.name)) check.run(exam);
  }
  if (evidence.request.fix) primary = primary_after(exam.draft, survey.dirs.net);

  std::vector<Line> lines = std::move(exam.findings);
  if (evidence.request.fix) lines.insert(lines.end(), exam.draft.lines.begin(), exam.draft.lines.end());
  Planned planned = schedule(std::move(exam.draft));
  planned.report.lines = std::move(lines);
  planned.report.primary = primary;
  planned.report.note = "no findings";
  return planned;
}

Result<> finish_uninstalls(const RunOptions& options, const std::vector<std::string>& names, Report& report) {
  for (const std::string& name : names) {
    const Report finished = uninstall(options, {.name = name});
    for (const Line& line : finished.lines) {
      if (is_change(line.verdict)) report.lines.push_back(line);
    }
    if (finished.error) return Failure{*finished.error};
  }
  return {};
}

}  // namespace

Result<> check_request(const Request& request) {
  if (!request.set_aside_id.empty()) TRY(check_name(request.set_aside_id));
  return check_only(request.only, kChecks, "check");
}

Report run(const RunOptions& options, const Request& request) {
  return run_command(options, "doctor", "", [&](const Node& node, Report& report) -> Result<> {
    TRY(check_request(request));
    bool repairs = false;
    std::vector<std::string> unfinished;
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      const Evidence evidence = TRY(gather(node, std::move(stored), request));
      for (const auto& [name, manifest] : evidence.survey.stored.ledger) {
        if (manifest.phase == Phase::Uninstalling && evidence.wants("installations"))
          unfinished.push_back(name);
      }
      Planned planned = examine(evidence);
      repairs = !planned.plan.empty();
      if (!request.fix) planned.report.set_aside_id.clear();
      return planned;
    };
    // Looking first means that a healthy node does not even get a STATE.
    Report first = report;
    TRY(converge(node, options, StateLock::Mode::Read, planner, first));
    if (!request.fix || options.dry_run || (!repairs && unfinished.empty())) {
      report = std::move(first);
      return {};
    }
    TRY(finish_uninstalls(options, std::vector{unfinished}, report));
    return converge(node, options, StateLock::Mode::Create, planner, report);
  });
}

}  // namespace hosthook::doctor
