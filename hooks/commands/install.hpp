#pragma once

#include <string>

#include "commands/commands.hpp"
#include "observe/payload.hpp"
#include "plan/planners.hpp"

/// The parts of `install` that `--watch`, `hook` and `reset` use too.
namespace hosthook {

/// Reads an install's recipe, and refuses a bad one before `STATE` is made. A name that is given takes the
/// place of the recipe's own.
[[nodiscard]] Result<Payload> prepare_install(Driver& driver, const std::string& recipe,
                                              const std::string& given_name);

[[nodiscard]] Result<Planned> observe_and_plan_install(const Node& node, StoredState stored,
                                                       const Payload& payload, const std::string& name,
                                                       InstallMode mode);

/// Installs under the recipe's name. If the node has the installation under another, the recipe gets that
/// one.
[[nodiscard]] Result<> install_payload(Driver& driver, const InstallRequest& request, Payload& payload);

/// True while an `install --watch` of that name is running.
[[nodiscard]] Result<bool> is_watched(const Node& node, const std::string& name);

}  // namespace hosthook
