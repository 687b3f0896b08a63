#pragma once

#include <optional>
#include <string>

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "lifecycle/survey.hpp"

/// Pure functions from what was observed to what will be done and said. A dry run prints the report;
/// a real run applies the plan first.
namespace hosthook {

struct Planned {
  Plan plan;
  Report report;
  bool again = false;  ///< This plan only makes way, and the next one does the work.
};

struct InstallMode {
  bool adopt = false;
  /// For `--watch`: it puts back what is missing and renews kubeconfigs, but takes no path back from
  /// whoever has replaced our file, since two watchers would otherwise fight over it for ever.
  bool upkeep = false;
  std::string writer;
  std::optional<Package> package;  ///< Whose script is installing.
  std::optional<Put> own_copy;     ///< Of our binary, for that package's last script to run.
};

[[nodiscard]] Result<Planned> plan_install(const Survey& survey, const std::string& name,
                                           const Wanted& wanted, const InstallMode& mode);

/// With `adopted`, what that describes is taken as the installation's too.
[[nodiscard]] Result<Planned> plan_uninstall(const Survey& survey, const std::string& name,
                                             const Wanted* adopted);

/// For the named installations.
[[nodiscard]] Report plan_status(const Survey& survey, const std::vector<std::string>& names);

[[nodiscard]] Planned plan_restore(const Survey& survey, const SetAside& record);
[[nodiscard]] Planned plan_discard(const Survey& survey, const SetAside& record);
[[nodiscard]] Section describe(const SetAside& record);

}  // namespace hosthook
