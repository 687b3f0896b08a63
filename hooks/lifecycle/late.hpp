#pragma once

#include <optional>

#include "lifecycle/commands.hpp"
#include "lifecycle/survey.hpp"

namespace hosthook {

/// The evidence that what is on the node came after the uninstall was asked for, if there is any.
/// A cleanup that runs late never touches a newer installation (rule 9).
[[nodiscard]] std::optional<Line> newer_installation(const Survey& survey, const UninstallRequest& request,
                                                     const Wanted& described);

/// Says so if the name was installed by a writer of another scope than ours: a release of the same name in
/// another namespace.
[[nodiscard]] std::optional<std::string> rival_of(const Ledger& ledger, const std::string& name,
                                                  const std::vector<std::string>& ours);

}  // namespace hosthook
