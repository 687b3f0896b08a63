#pragma once

#include <optional>
#include <string>

#include "plan/schedule.hpp"

/// Pure functions from what was observed to what will be done and said.
namespace hosthook {

struct InstallMode {
  Goal goal = Goal::Install;
  bool adopt = false;
  std::string writer;
  std::vector<std::string> aliases;
  std::string payload_hash;        ///< A hash of what is being installed.
  bool watched = false;            ///< This run goes on to watch.
  std::optional<Package> package;  ///< Whose script is installing.
  std::optional<Image> program;    ///< Our own binary, of which that package's last script needs a copy.
};

[[nodiscard]] Result<Planned> plan_install(const Survey& survey, const std::string& name,
                                           const Wanted& wanted, const InstallMode& mode);

/// With `adopted`, what that describes is taken as the installation's too. `program` is as in `InstallMode`.
[[nodiscard]] Result<Planned> plan_uninstall(const Survey& survey, const std::string& name,
                                             const Wanted* adopted,
                                             const std::optional<Image>& program = std::nullopt);

[[nodiscard]] Result<Planned> plan_restore(const Survey& survey, const SetAside& record);
[[nodiscard]] Result<Planned> plan_discard(const Survey& survey, const SetAside& record);
[[nodiscard]] StoredSet listing_of(const SetAside& record);

}  // namespace hosthook
