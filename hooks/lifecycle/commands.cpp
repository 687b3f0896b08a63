#include "lifecycle/commands.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "lifecycle/run.hpp"

namespace hosthook {
namespace {

using Mode = StateLock::Mode;

/// A command line that acts on the same node as this run.
std::string command_line(const NodeFlags& flags, std::vector<std::string> words) {
  words.insert(words.begin(), "hosthook");
  if (flags.root != "/") words.insert(words.end(), {"--root", flags.root});
  if (!flags.state_dir.empty()) words.insert(words.end(), {"--state-dir", flags.state_dir});
  return shell_line(words);
}

Result<> check_name(const std::string& name) {
  if (is_installation_name(name)) return {};
  return fail(Errc::BadInput, fmt::format("cannot use the name '{}'", name), std::string{kNameRule},
              "hosthook status lists the names on this node");
}

template <class Body>
Report run(const RunOptions& options, std::string command, std::string name, Body body) {
  Report report{.command = std::move(command), .name = std::move(name), .dry_run = options.dry_run};
  const auto node = Node::open(options.node);
  const Result<> result = node ? body(*node, report) : Failure{node.error()};
  if (!result) report.error = node ? node->explain(result.error()) : result.error();
  if (options.dry_run) report.set_aside_id.clear();
  if (!report.set_aside_id.empty()) {
    report.next.emplace_back("To put back what was set aside",
                             command_line(options.node, {"restore", report.set_aside_id}));
  }
  return report;
}

bool has(const std::vector<Line>& lines, Verdict verdict) {
  return std::ranges::find(lines, verdict, &Line::verdict) != lines.end();
}

void advise_on_unfinished(Report& report, const NodeFlags& flags) {
  for (const Section& installation : report.installations) {
    if (installation.state == to_string(Phase::Installed)) continue;
    const bool installing = installation.state == to_string(Phase::Installing);
    report.next.emplace_back(
        installing ? "An install was interrupted. Run it again, or undo it" : "To finish the uninstall",
        command_line(flags, {"uninstall", installation.name}));
  }
}

Result<Planned> plan_from_record(const Node& node, const StoredState& stored, const RestoreRequest& request) {
  const auto found = std::ranges::find(stored.set_aside, request.id, &SetAside::id);
  if (found == stored.set_aside.end()) {
    return fail(Errc::BadInput, fmt::format("cannot find '{}'", request.id),
                "nothing is set aside under that id", "hosthook restore, with no id, lists them");
  }
  const SetAside& record = *found;
  const Survey seen = TRY(survey(node, stored, record));
  return request.discard ? plan_discard(seen, record) : plan_restore(seen, record);
}

}  // namespace

Report install(const RunOptions& options, const InstallRequest& request) {
  return run(options, "install", request.name, [&](const Node& node, Report& report) -> Result<> {
    const Payload payload = TRY(load_payload(request.recipe, node.dirs, false));
    if (report.name.empty()) report.name = payload.recipe.name;
    if (report.name.empty()) {
      return recipe_error(request.recipe,
                          {.cause = "line 1: 'name' is missing", .remedy = "add it, or give --name"});
    }
    TRY(check_name(report.name));
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      const Wanted wanted = TRY(locate(payload, node, stored.ledger));
      const Survey seen = TRY(survey(node, std::move(stored), {report.name}, wanted));
      return plan_install(seen, report.name, wanted, request.adopt);
    };
    TRY(locate(payload, node, {}));  // A bad path is refused before STATE is made.
    TRY(converge(node, options, Mode::Create, planner, report));
    if (has(report.lines, Verdict::Held)) {
      report.next.emplace_back("To remove the held files once nothing needs them", "run this install again");
    }
    return {};
  });
}

Report uninstall(const RunOptions& options, const UninstallRequest& request) {
  return run(options, "uninstall", request.name, [&](const Node& node, Report& report) -> Result<> {
    TRY(check_name(request.name));
    std::optional<Payload> evidence;
    if (request.adopt && request.recipe.empty()) {
      return fail(Errc::BadInput, "cannot adopt " + request.name, "there is no built-in recipe of that name",
                  "describe its files in a recipe, and give that with --recipe");
    }
    if (request.adopt) evidence = TRY(load_payload(request.recipe, node.dirs, true));
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      const Wanted described = evidence ? TRY(locate(*evidence, node, stored.ledger)) : Wanted{};
      const Survey seen = TRY(survey(node, std::move(stored), {request.name}, described));
      return plan_uninstall(seen, request.name, evidence ? &described : nullptr);
    };
    TRY(converge(node, options, request.adopt ? Mode::Create : Mode::Change, planner, report));
    if (has(report.lines, Verdict::Held)) {
      report.next.emplace_back("To finish, once nothing holds them",
                               command_line(options.node, {"uninstall", request.name}));
    }
    return {};
  });
}

Report status(const RunOptions& options, const std::string& name) {
  return run(options, "status", name, [&](const Node& node, Report& report) -> Result<> {
    if (!name.empty()) TRY(check_name(name));
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      std::vector<std::string> names;
      for (const auto& [installed, manifest] : stored.ledger) {
        if (name.empty() || name == installed) names.push_back(installed);
      }
      const Survey seen = TRY(survey(node, std::move(stored), names, {}));
      Planned planned{.report = plan_status(seen, names)};
      if (names.empty()) planned.report.note = name.empty() ? "nothing is installed" : "not installed";
      if (!seen.stored.set_aside.empty()) {
        report.next = {{"To list the files that are set aside", command_line(options.node, {"restore"})}};
      }
      return planned;
    };
    TRY(converge(node, options, Mode::Read, planner, report));
    advise_on_unfinished(report, options.node);
    return {};
  });
}

Report restore(const RunOptions& options, const RestoreRequest& request) {
  return run(options, "restore", request.id, [&](const Node& node, Report& report) -> Result<> {
    const Planner act = [&](const StoredState& stored) { return plan_from_record(node, stored, request); };
    const Planner list = [](const StoredState& stored) -> Result<Planned> {
      Planned planned{.report = {.note = "nothing is set aside"}};
      for (const SetAside& record : stored.set_aside) planned.report.set_aside.push_back(describe(record));
      return planned;
    };
    return request.id.empty() ? converge(node, options, Mode::Read, list, report)
                              : converge(node, options, Mode::Change, act, report);
  });
}

}  // namespace hosthook
