#pragma once

#include <optional>

#include "engine/report.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// What a cleanup that may run late knows of its own moment (rule 9). Times are RFC 3339 in UTC.
struct LateCleanup {
  std::string installed_before;  ///< A later installation is left alone, and a running watcher waited for.
  std::vector<std::string> writers;  ///< Installations by these are never taken for later ones.
  std::string changed_before;        ///< Nothing is adopted if any of it has changed since.
};

/// The evidence that what is on the node came after the uninstall was asked for, if there is any.
/// A cleanup that runs late never touches a newer installation (rule 9).
[[nodiscard]] std::optional<Line> newer_installation(const Survey& survey, const std::string& name,
                                                     const LateCleanup& late, const Wanted& described);

/// Says so if the name was installed by a writer of another scope than ours: a release of the same name in
/// another namespace.
[[nodiscard]] std::optional<std::string> rival_of(const Ledger& ledger, const std::string& name,
                                                  const std::vector<std::string>& ours);

}  // namespace hosthook
