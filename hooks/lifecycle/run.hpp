#pragma once

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/state_lock.hpp"
#include "lifecycle/commands.hpp"
#include "lifecycle/planner.hpp"

namespace hosthook {

/// A command line that acts on the same node as this run.
[[nodiscard]] std::string command_line(const NodeFlags& flags, std::vector<std::string> words,
                                       const std::string& program = "hosthook");

[[nodiscard]] Result<> check_name(const std::string& name);

/// Refuses a word of `--only` that names no row of `table`, whose rows are each a `noun`.
template <class Table>
[[nodiscard]] Result<> check_only(const std::vector<std::string>& only, const Table& table,
                                  const char* noun) {
  std::vector<std::string> names;
  for (const auto& row : table) names.emplace_back(row.name);
  for (const std::string& name : only) {
    if (std::ranges::count(names, name) != 0) continue;
    return fail(Errc::BadInput, fmt::format("cannot run the {} '{}'", noun, name),
                "there is none of that name", fmt::format("the {}s are {}", noun, fmt::join(names, ", ")));
  }
  return {};
}

/// Opens the node and runs `body`, whose error becomes part of the report.
using CommandBody = std::function<Result<>(const Node&, Report&)>;
[[nodiscard]] Report run_command(const RunOptions& options, std::string command, std::string name,
                                 const CommandBody& body);

/// An install's recipe. It also gives the report its name.
[[nodiscard]] Result<Payload> prepare_install(const Node& node, const InstallRequest& request,
                                              Report& report);
[[nodiscard]] Result<Planned> plan_payload(const Node& node, StoredState stored, const Payload& payload,
                                           const std::string& name, const InstallMode& mode);
[[nodiscard]] Result<> install_payload(const Node& node, const RunOptions& options,
                                       const InstallRequest& request, const Payload& payload, Report& report);
/// Observes and plans an uninstall. `evidence` is the recipe to adopt by, if any.
[[nodiscard]] Result<Planned> plan_removal(const Node& node, StoredState stored,
                                           const UninstallRequest& request,
                                           const std::optional<Payload>& evidence);

using Planner = std::function<Result<Planned>(StoredState stored)>;

/// Under the state lock, plans and applies until a plan goes through, and adds the outcome to `report`.
/// If the node changes under a plan, what was done so far stands and the rest is planned afresh.
[[nodiscard]] Result<> converge(const Node& node, const RunOptions& options, StateLock::Mode mode,
                                const Planner& planner, Report& report);

}  // namespace hosthook
