#include "commands/install.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "commands/mistakes.hpp"
#include "commands/names.hpp"
#include "kinds/network/observe.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {
namespace {

/// A manifest may still have our name as an alias, from before this DaemonSet moved to a chart of its own. If
/// that one's watcher keeps up another recipe, it is another installation.
Result<std::string> name_to_install_under(const Node& node, const Ledger& ledger,
                                          const InstallRequest& request, const Payload& payload) {
  const std::string& own = payload.recipe.name;
  std::string found = name_on_node(ledger, own, request.aliases, {.id = request.writer});
  if (found == own || ledger.at(found).payload_hash == payload.hash) return found;
  const bool is_named_by_us = std::ranges::count(request.aliases, found) != 0;
  return is_named_by_us || !TRY(is_watched(node, found)) ? found : own;
}

}  // namespace

Result<Payload> prepare_install(Driver& driver, const std::string& recipe, const std::string& given_name) {
  const Node& node = *driver.node;
  Payload payload = TRY(load_payload(recipe, node, false));
  std::string& name = payload.recipe.name;
  if (!given_name.empty()) name = given_name;
  if (name.empty()) {
    return recipe_error(recipe, {.cause = "line 1: 'name' is missing", .remedy = "add it, or give --name"});
  }
  driver.report->name = name;
  TRY(check_name(name));
  TRY(node.check_discovery());
  TRY(locate(payload, node, {}));
  TRY(check_lifelines(node, payload.recipe));
  driver.warnings = TRY(refuse_or_warn(payload, node));
  return payload;
}

Result<Planned> observe_and_plan_install(const Node& node, StoredState stored, const Payload& payload,
                                         const std::string& name, InstallMode mode) {
  mode.payload_hash = payload.hash;
  const Wanted wanted = TRY(locate(payload, node, stored.ledger));
  const Survey seen =
      TRY(survey(node, std::move(stored),
                 {.goal = mode.goal, .names = {name}, .from_package = mode.package.has_value()}, wanted));
  return plan_install(seen, name, wanted, mode);
}

Result<> install_payload(Driver& driver, const InstallRequest& request, Payload& payload) {
  const Node& node = *driver.node;
  for (const std::string& alias : request.aliases) TRY(check_name(alias));
  std::string& name = payload.recipe.name;
  std::vector aliases = request.aliases;
  aliases.push_back(name);
  Report& report = *driver.report;
  const Planner planner = [&](StoredState stored) -> Result<Planned> {
    name = TRY(name_to_install_under(node, stored.ledger, request, payload));
    const auto rival = rival_of(stored.ledger, name, {request.writer});
    if (rival && TRY(is_watched(node, name))) {
      return fail(Errc::Obstructed, fmt::format("cannot install {}; nothing was changed", name), *rival,
                  "give this one another name, with --name or the chart's value hosthook.name");
    }
    return observe_and_plan_install(
        node, std::move(stored), payload, name,
        {.adopt = request.adopt, .writer = request.writer, .aliases = aliases, .watched = request.watch});
  };
  TRY(driver.converge(StateLock::Mode::Create, planner));
  if (report.has(Verdict::Held)) {
    report.next.emplace_back("To remove the held files once nothing needs them", "run this install again");
  }
  return {};
}

Result<bool> is_watched(const Node& node, const std::string& name) {
  const auto state = TRY(node.root.open(node.dirs.state.top));
  return state ? state->is_marked(name) : false;
}

Report install(const RunOptions& options, const InstallRequest& request) {
  return run_command(options, "install", request.name, [&](Driver& driver) -> Result<> {
    Payload payload = TRY(prepare_install(driver, request.recipe, request.name));
    return install_payload(driver, request, payload);
  });
}

}  // namespace hosthook
