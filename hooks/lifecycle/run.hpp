#pragma once

#include <functional>

#include "engine/state_lock.hpp"
#include "lifecycle/commands.hpp"
#include "lifecycle/planner.hpp"

namespace hosthook {

/// A command line that acts on the same node as this run.
[[nodiscard]] std::string command_line(const NodeFlags& flags, std::vector<std::string> words);

[[nodiscard]] Result<> check_name(const std::string& name);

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

using Planner = std::function<Result<Planned>(StoredState stored)>;

/// Under the state lock, plans and applies until a plan goes through, and adds the outcome to `report`.
/// If the node changes under a plan, what was done so far stands and the rest is planned afresh.
[[nodiscard]] Result<> converge(const Node& node, const RunOptions& options, StateLock::Mode mode,
                                const Planner& planner, Report& report);

}  // namespace hosthook
