#pragma once

#include <map>
#include <optional>
#include <string>

#include "plan/schedule.hpp"

/// Plans for a manifest that `pin` made. They change locks and the record, and never a version.
namespace hosthook {

[[nodiscard]] Line package_line(Verdict verdict, const std::string& name, std::string reason);
[[nodiscard]] Line pin_line(Verdict verdict, const std::string& name, std::string reason);

/// Sets the locks of these packages, and then stores the manifest of that name, or with none removes it.
[[nodiscard]] Result<Planned> plan_locks(const Survey& survey, const std::map<std::string, Locks>& locks,
                                         const std::string& name, const std::optional<Manifest>& record);

/// The locks that a package has once we let go of it, with the line that says so. Somebody else's
/// later lock stays (rule 6).
[[nodiscard]] std::pair<Locks, Line> release_pin(const pkgdb::Database& database, const std::string& name,
                                                 const Pin& pin);

}  // namespace hosthook
