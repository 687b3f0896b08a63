#include "commands/uninstall.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "commands/command_line.hpp"
#include "commands/install.hpp"
#include "commands/names.hpp"
#include "kinds/network/observe.hpp"
#include "node/processes.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "recipe/built_in.hpp"

namespace hosthook {
namespace {

Result<> check_request(const UninstallRequest& request) {
  TRY(check_name(request.name));
  if (request.adopt && request.no_adopt)
    return fail(Errc::BadInput, "cannot use both --adopt and --no-adopt", "they contradict each other",
                "give one");
  if (!request.set_aside_id.empty()) TRY(check_name(request.set_aside_id));
  for (const std::string& time : {request.late.installed_before, request.late.changed_before}) {
    if (time.empty() || is_utc_time(time)) continue;
    return fail(Errc::BadInput, fmt::format("cannot use the time '{}'", time), "it is not RFC 3339 in UTC",
                "write it like 2026-03-01T12:00:00Z");
  }
  return {};
}

Result<Payload> load_payload_to_adopt(const Node& node, const UninstallRequest& request) {
  const std::string source = TRY(recipe_to_adopt(request.name, request.recipe));
  Payload payload = TRY(load_payload(source, node, true));
  TRY(node.check_discovery());
  TRY(check_lifelines(node, payload.recipe));
  return payload;
}

/// The product may have had a variable that this run lacks, and its files are then elsewhere.
void warn_of_default_paths(const Recipe& recipe, Report& report) {
  const auto warn = [&](const auto& rule) {
    if (rule.where.defaulted.empty()) return;
    report.warnings.push_back(fmt::format("{} is not set here, so only its default was looked at: {}",
                                          rule.where.defaulted, rule.where.path.str()));
  };
  std::ranges::for_each(recipe.files, warn);
  std::ranges::for_each(recipe.generated, warn);
  std::ranges::for_each(recipe.sockets, warn);
}

/// A product whose agent still runs is not gone, whatever became of its files.
Result<> report_running_agent(const Node& node, const Recipe& product, const LateCleanup& late,
                              Report& report) {
  std::set<std::string> programs = TRY(running_programs(node.root));
  // A name that several products use may well be another's, if this one left nothing, or its pod was stopped.
  const bool pod_was_stopped =
      std::ranges::any_of(late.writers, [](const auto& id) { return !id.ends_with('/'); });
  const bool left_nothing = std::ranges::none_of(report.lines, [](const Line& line) {
    return is_change(line.verdict) || needs_attention(line.verdict);
  });
  if (left_nothing || pod_was_stopped) {
    const std::vector<Recipe> built_ins = built_in_recipes(variables_of(node.dirs));
    std::erase_if(programs, [&](const std::string& name) { return is_shared_process_name(built_ins, name); });
  }
  Line line{.verdict = Verdict::Blocked};
  if (const auto agent = product.writers.running_among(programs)) {
    line.object = {.kind = "process", .name = *agent};
    line.reason = "it still runs, and may write the files again; stop it, then run this again";
  } else if (!product.name.empty() && product.name == node.services.built_in_agent) {
    line.object = {.kind = "process", .name = product.name};
    line.reason =
        "it runs inside this node's Kubernetes distribution, which writes the files again; turn it off there";
  } else {
    return {};
  }
  report.lines.push_back(std::move(line));
  return {};
}

}  // namespace

Result<Planned> observe_and_plan_uninstall(const Node& node, StoredState stored, const Removal& removal) {
  const auto& [asked, to_adopt, program, after_pods, spare_network] = removal;
  UninstallRequest request = asked;
  const Writer writer{.id = asked.late.writers.empty() ? "" : asked.late.writers.front()};
  request.name = name_on_node(stored.ledger, asked.name, {}, writer);
  if (const std::string other = name_on_node(stored.ledger, request.name); other != request.name) {
    const Line line{
        .verdict = Verdict::Blocked,
        .place = node.dirs.state.manifest(other),
        .reason = fmt::format(
            "it also has the name {}, but belongs to another namespace; to remove it anyway, uninstall {}",
            request.name, other)};
    return Planned{.report = {.lines = {line}}};
  }
  const bool recorded = stored.ledger.contains(request.name);
  if (request.no_adopt && recorded)
    Kinds::each([&]<class K>(K) { K::withdraw_adoption(stored.ledger.at(request.name)); });
  const Wanted described = to_adopt ? TRY(locate(*to_adopt, node, stored.ledger)) : Wanted{};
  const Focus focus{.goal = Goal::Uninstall,
                    .names = {request.name},
                    .from_package = program.has_value(),
                    .after_pods = after_pods,
                    .spare_network = spare_network};
  Survey seen = TRY(survey(node, std::move(stored), focus, described));
  seen.set_aside_id = request.set_aside_id;
  if (request.assume_writable) {
    seen.disk.assume_writable();
    seen.stored.read_only = false;
  }
  if (auto newer = newer_installation(seen, request.name, request.late, described))
    return Planned{.report = {.lines = {*std::move(newer)}}};

  seen.watched = TRY(is_watched(node, request.name));
  if (const auto rival = rival_of(seen.stored.ledger, request.name, request.late.writers);
      rival && seen.watched) {
    const Line line{.verdict = Verdict::Blocked,
                    .place = node.dirs.state.manifest(request.name),
                    .reason = *rival + ", so it is left alone"};
    return Planned{.report = {.lines = {line}}};
  }
  if (!request.late.installed_before.empty() && seen.watched) {
    return fail(Errc::Unavailable, fmt::format("cannot uninstall {}; nothing was changed", request.name),
                "its install --watch is still running", "stop that, then run again");
  }
  if (to_adopt || recorded) seen.pods = networked_pods(node);
  return plan_uninstall(seen, request.name, to_adopt ? &described : nullptr, program);
}

Result<> remove_installation(Driver& driver, const Removal& removal) {
  const Planner planner = [&](StoredState stored) {
    return observe_and_plan_uninstall(*driver.node, std::move(stored), removal);
  };
  return driver.converge(removal.to_adopt ? StateLock::Mode::Create : StateLock::Mode::Change, planner);
}

Report uninstall(const RunOptions& options, const UninstallRequest& request) {
  return run_command(options, "uninstall", request.name, [&](Driver& driver) -> Result<> {
    TRY(check_request(request));
    Removal removal{.request = request};
    removal.request.assume_writable = request.assume_writable && options.dry_run;
    if (request.adopt) removal.to_adopt = TRY(load_payload_to_adopt(*driver.node, request));

    // A writer is waited for without the lock, which it may need in order to stop.
    const Deadline deadline{options.timeout};
    for (;; deadline.sleep(Duration{100})) {
      auto result = remove_installation(driver, removal);
      if (result) break;
      if (result.error().code != Errc::Unavailable || deadline.passed()) return result;
    }
    if (removal.to_adopt) {
      warn_of_default_paths(removal.to_adopt->recipe, *driver.report);
      // A cluster's dry run finds the agent running, and its real run stops the agent first.
      if (!removal.request.assume_writable)
        TRY(report_running_agent(*driver.node, removal.to_adopt->recipe, request.late, *driver.report));
    }
    if (driver.report->has(Verdict::Held)) {
      driver.report->next.emplace_back("To finish, once nothing needs the held files",
                                       command_line(options.node, {"uninstall", request.name}));
    }
    return {};
  });
}

}  // namespace hosthook
