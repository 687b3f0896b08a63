#pragma once

#include <optional>

#include "lifecycle/commands.hpp"
#include "lifecycle/survey.hpp"

namespace hosthook {

/// The evidence that what is on the node came after the uninstall was asked for, if there is any.
/// A cleanup that runs late never touches a newer installation (rule 9).
[[nodiscard]] std::optional<Line> newer_installation(const Survey& survey, const UninstallRequest& request,
                                                     const Wanted& described);

}  // namespace hosthook
