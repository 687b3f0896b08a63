#include "doctor/doctor.hpp"

#include <algorithm>
#include <utility>

#include "commands/names.hpp"
#include "commands/uninstall.hpp"
#include "doctor/answer.hpp"
#include "doctor/checks.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::doctor {
namespace {

Result<Planned> examine(const Evidence& evidence) {
  const Survey& survey = evidence.survey;
  Examination exam{.evidence = &evidence, .draft = FinalDraft{survey}, .check = "discovery"};
  Primary primary = primary_after(exam.draft, survey.dirs.net);
  for (const auto& [path, cause] : evidence.unreadable) exam.unknown(Place::at(path), cause);
  const auto listed = exam.draft.configs_after(survey.dirs.net);
  bool said_so = false;
  for (const Check& check : kChecks) {
    if (!evidence.request.wants(check.name)) continue;
    exam.check = check.name;
    if (listed || !check.reads_configs) {
      check.run(exam);
    } else if (!std::exchange(said_so, true)) {
      exam.unknown(survey.dirs.net, listed.error().cause);
    }
  }
  if (evidence.request.fix) primary = primary_after(exam.draft, survey.dirs.net);

  std::vector<Line> lines = std::move(exam.findings);
  if (evidence.request.fix) lines.insert(lines.end(), exam.draft.lines.begin(), exam.draft.lines.end());
  Planned planned = TRY(schedule(std::move(exam.draft)));
  planned.report.lines = std::move(lines);
  planned.report.primary = primary;
  planned.report.note = "no findings";
  return planned;
}

/// Only what they change is reported. The examination that follows finds whatever they still hold. The
/// network stays, since it could not be restored, and the janitor leaves it on purpose.
Result<> finish_uninstalls(Driver& driver, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      Planned planned = TRY(observe_and_plan_uninstall(*driver.node, std::move(stored),
                                                       {.request = {.name = name}, .spare_network = true}));
      std::erase_if(planned.report.lines, [](const Line& line) { return !is_change(line.verdict); });
      return planned;
    };
    TRY(driver.converge(StateLock::Mode::Change, planner));
  }
  return {};
}

/// One repair can uncover another fault, as when the config that had our chain entry is set aside. The
/// runtime is not asked again, since it takes its time to load what has changed.
Result<> look_again(Driver& driver, const Request& request, PluginVersions& asked,
                    const std::set<Object>& reported) {
  Request look{.departed = request.departed, .read_network = request.read_network};
  for (const Check& check : kChecks) {
    if (request.wants(check.name) && !check.asks_runtime) look.only.emplace_back(check.name);
  }
  if (look.only.empty()) return {};
  const Planner planner = [&](StoredState stored) -> Result<Planned> {
    Planned planned = TRY(gather(*driver.node, std::move(stored), look, asked).and_then(examine));
    std::erase_if(planned.report.lines, [&](const Line& line) { return reported.contains(line.subject()); });
    return planned;
  };
  return driver.converge(StateLock::Mode::Read, planner);
}

Result<> examine_and_repair(Driver& driver, const Request& request) {
  PluginVersions asked;
  bool repairs = false;
  std::vector<std::string> unfinished;
  std::set<Object> reported;
  const Planner planner = [&](StoredState stored) -> Result<Planned> {
    const Evidence evidence = TRY(gather(*driver.node, std::move(stored), request, asked));
    reported.clear();
    for (const auto& [name, manifest] : evidence.survey.stored.ledger) {
      if (manifest.phase == Phase::Uninstalling && request.wants("installations")) unfinished.push_back(name);
    }
    Planned planned = TRY(examine(evidence));
    repairs = !planned.plan.empty();
    for (const Line& line : planned.report.lines) {
      if (needs_attention(line.verdict)) reported.insert(line.subject());
    }
    return planned;
  };
  // Looking first means that a healthy node does not even get a STATE.
  Report first = *driver.report;
  TRY(Driver{*driver.node, driver.options, first}.converge(StateLock::Mode::Read, planner));
  if (!request.fix || driver.options.dry_run || (!repairs && unfinished.empty())) {
    *driver.report = std::move(first);
    return request.fix ? finish_uninstalls(driver, unfinished) : Result<>{};
  }
  TRY(finish_uninstalls(driver, std::vector{unfinished}));
  TRY(driver.converge(StateLock::Mode::Create, planner));
  return look_again(driver, request, asked, reported);
}

}  // namespace

bool Request::wants(std::string_view check) const {
  // Whoever has the configs repaired has to learn if that leaves no network.
  return only.empty() || std::ranges::count(only, check) != 0 ||
         (check == "primary" && std::ranges::count(only, "configs") != 0);
}

Result<> check_request(const Request& request) {
  if (!request.set_aside_id.empty()) TRY(check_name(request.set_aside_id));
  for (const std::string& product : request.departed) {
    if (!built_in_texts().contains(product)) return no_built_in_recipe(product);
  }
  return check_only(request.only, kChecks, "check");
}

Report run(const RunOptions& options, const Request& request) {
  return run_command(options, "doctor", "", [&](Driver& driver) -> Result<> {
    driver.report->body = DoctorBody{};
    TRY(check_request(request));
    TRY(examine_and_repair(driver, request));
    driver.report->answer = answer_for(*driver.report, *driver.node, options.node, request);
    return {};
  });
}

}  // namespace hosthook::doctor
