#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/state_layout.hpp"
#include "engine/plan.hpp"
#include "host/root.hpp"

namespace hosthook {

/// The executor's last look before it unlinks or overwrites a file (rules 4 and 13).
class WarrantCheck {
 public:
  WarrantCheck(const Root& root, StateLayout state) : root_{&root}, state_{std::move(state)} {}

  /// Fails with `Errc::Changed` if the file in `dir` is no longer as the plan saw it. Any other failure means
  /// that the warrant does not hold.
  [[nodiscard]] Result<> allows(const Dir& dir, const Place& place, const Warrant& warrant,
                                const Expected& expected);

 private:
  [[nodiscard]] Result<> check_name(const Place& place) const;
  [[nodiscard]] Result<> check_copy(const Place& place, const std::string& hash);
  /// The backups, and each folder of set-aside files that has its record.
  [[nodiscard]] Result<std::vector<Place>> folders_of_copies() const;

  const Root* root_;
  StateLayout state_;
  std::optional<std::vector<Place>> folders_;  ///< Listed once, since a plan stores its copies first.
};

}  // namespace hosthook
