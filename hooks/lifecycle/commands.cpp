#include "lifecycle/commands.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "lifecycle/late.hpp"
#include "lifecycle/network.hpp"
#include "lifecycle/run.hpp"
#include "recipe/built_in.hpp"

namespace hosthook {
namespace {

using Mode = StateLock::Mode;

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

/// An install by hand would take the installation away from its package.
void advise_on_packages(const std::vector<Section>& installations, const Ledger& ledger, Report& report) {
  for (const Section& installation : installations) {
    const Manifest& manifest = ledger.at(installation.name);
    if (installation.attention && manifest.package && manifest.phase == Phase::Installed)
      report.next.emplace_back("To repair " + installation.name, "reinstall " + describe(*manifest.package));
  }
}

Result<> check_request(const UninstallRequest& request) {
  TRY(check_name(request.name));
  if (request.adopt && request.no_adopt)
    return fail(Errc::BadInput, "cannot use both --adopt and --no-adopt", "they contradict each other",
                "give one");
  if (!request.set_aside_id.empty()) TRY(check_name(request.set_aside_id));
  for (const std::string& time : {request.installed_before, request.changed_before}) {
    if (time.empty() || is_utc_time(time)) continue;
    return fail(Errc::BadInput, fmt::format("cannot use the time '{}'", time), "it is not RFC 3339 in UTC",
                "write it like 2026-03-01T12:00:00Z");
  }
  return {};
}

Result<bool> is_watched(const Node& node, const std::string& name) {
  const auto state = TRY(node.root.open(node.dirs.state.top));
  return state ? state->is_marked(name) : false;
}

void withdraw_adoption(Manifest& manifest) {
  for (auto& [path, pattern] : manifest.generated) pattern.adopted = false;
  std::erase_if(manifest.directories, [](const auto& item) { return item.second.adopted; });
}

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

Result<Payload> prepare_install(const Node& node, const InstallRequest& request, Report& report) {
  Payload payload = TRY(load_payload(request.recipe, node.dirs, false));
  if (report.name.empty()) report.name = payload.recipe.name;
  if (report.name.empty()) {
    return recipe_error(request.recipe,
                        {.cause = "line 1: 'name' is missing", .remedy = "add it, or give --name"});
  }
  TRY(check_name(report.name));
  TRY(node.check_discovery());
  TRY(locate(payload, node, {}));  // A bad path is refused before STATE is made.
  TRY(check_lifelines(observe_network(node, payload.recipe.node_claims()), payload.recipe));
  return payload;
}

Result<Planned> plan_payload(const Node& node, StoredState stored, const Payload& payload,
                             const std::string& name, const InstallMode& mode) {
  const Wanted wanted = TRY(locate(payload, node, stored.ledger));
  const Survey seen = TRY(survey(node, std::move(stored), {name}, wanted));
  return plan_install(seen, name, wanted, mode);
}

Result<> install_payload(const Node& node, const RunOptions& options, const InstallRequest& request,
                         const Payload& payload, Report& report) {
  const Planner planner = [&](StoredState stored) -> Result<Planned> {
    const auto rival = rival_of(stored.ledger, report.name, {request.writer});
    if (rival && TRY(is_watched(node, report.name))) {
      return fail(Errc::Obstructed, fmt::format("cannot install {}; nothing was changed", report.name),
                  *rival, "give this one another name, with --name or the chart's value hosthook.name");
    }
    return plan_payload(node, std::move(stored), payload, report.name,
                        {.adopt = request.adopt, .writer = request.writer});
  };
  TRY(converge(node, options, Mode::Create, planner, report));
  if (has(report.lines, Verdict::Held)) {
    report.next.emplace_back("To remove the held files once nothing needs them", "run this install again");
  }
  return {};
}

Result<Planned> plan_removal(const Node& node, StoredState stored, const UninstallRequest& request,
                             const std::optional<Payload>& evidence) {
  if (request.no_adopt && stored.ledger.contains(request.name))
    withdraw_adoption(stored.ledger.at(request.name));
  const Wanted described = evidence ? TRY(locate(*evidence, node, stored.ledger)) : Wanted{};
  Survey seen = TRY(survey(node, std::move(stored), {request.name}, described));
  seen.set_aside_id = request.set_aside_id;
  if (auto newer = newer_installation(seen, request, described))
    return Planned{.report = {.lines = {*std::move(newer)}}};

  if (!request.installed_before.empty() && TRY(is_watched(node, request.name))) {
    if (const auto rival = rival_of(seen.stored.ledger, request.name, request.writers)) {
      const Line line{.verdict = Verdict::Blocked,
                      .place = node.dirs.state.manifest(request.name),
                      .reason = *rival + ", so it is left alone"};
      return Planned{.report = {.lines = {line}}};
    }
    return fail(Errc::Unavailable, fmt::format("cannot uninstall {}; nothing was changed", request.name),
                "its install --watch is still running", "stop that, then run again");
  }
  const auto recorded = seen.stored.ledger.find(request.name);
  std::vector<NetworkClaim> claims = described.network;
  if (recorded != seen.stored.ledger.end())
    std::ranges::copy(recorded->second.network, std::back_inserter(claims));
  seen.network = observe_network(node, claims);
  if (seen.network && !claims.empty() && !request.after_pods)
    seen.network_users = TRY(observe_network_users(node));
  if (evidence) TRY(check_lifelines(seen.network, evidence->recipe));
  if (evidence || recorded != seen.stored.ledger.end()) seen.pods = networked_pods(node);
  return plan_uninstall(seen, request.name, evidence ? &described : nullptr);
}

Report install(const RunOptions& options, const InstallRequest& request) {
  return run_command(options, "install", request.name, [&](const Node& node, Report& report) -> Result<> {
    const Payload payload = TRY(prepare_install(node, request, report));
    return install_payload(node, options, request, payload, report);
  });
}

Report uninstall(const RunOptions& options, const UninstallRequest& request) {
  return run_command(options, "uninstall", request.name, [&](const Node& node, Report& report) -> Result<> {
    TRY(check_request(request));
    std::optional<Payload> evidence;
    if (request.adopt) {
      const std::string source = TRY(recipe_to_adopt(request.name, request.recipe));
      evidence = TRY(load_payload(source, node.dirs, true));
      TRY(node.check_discovery());
    }
    const Planner planner = [&](StoredState stored) {
      return plan_removal(node, std::move(stored), request, evidence);
    };

    // A writer is waited for without the lock, which it may need in order to stop.
    const Deadline deadline{options.timeout};
    for (;; deadline.sleep(Duration{100})) {
      auto result = converge(node, options, request.adopt ? Mode::Create : Mode::Change, planner, report);
      if (result) break;
      if (result.error().code != Errc::Unavailable || deadline.passed()) return result;
    }
    if (has(report.lines, Verdict::Held)) {
      report.next.emplace_back("To finish, once nothing holds them",
                               command_line(options.node, {"uninstall", request.name}));
    }
    return {};
  });
}

Report status(const RunOptions& options, const std::string& name) {
  return run_command(options, "status", name, [&](const Node& node, Report& report) -> Result<> {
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
      advise_on_packages(planned.report.installations, seen.stored.ledger, report);
      return planned;
    };
    TRY(converge(node, options, Mode::Read, planner, report));
    advise_on_unfinished(report, options.node);
    return {};
  });
}

Report restore(const RunOptions& options, const RestoreRequest& request) {
  return run_command(options, "restore", request.id, [&](const Node& node, Report& report) -> Result<> {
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
