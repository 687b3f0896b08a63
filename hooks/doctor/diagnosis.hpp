#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "doctor/checks.hpp"
#include "doctor/faults.hpp"
#include "doctor/in_use.hpp"

namespace hosthook::doctor {

/// What `--fix` does with a faulty config, if nothing stands in its way.
enum class Cure : std::uint8_t {
  SetAside,
  Unchain,  ///< Only some chained entries are dead, so it takes those out.
  Mend,     ///< It has the wrong name for its form, or a byte order mark.
};

/// What is wrong with one config, judged by itself.
struct Diagnosis : Config {
  bool parses = false;
  bool only_loopback = false;
  bool is_recorded = false;  ///< It, or a dead entry of it, belongs to one of hosthook's own installations.
  std::optional<Fault> fault;
  std::string obstacle;  ///< Why `--fix` leaves it, and what to do instead.

  Cure cure = Cure::SetAside;
  std::set<std::string> dead_entries;  ///< Their types.
  std::string cured_name;
  std::string cured_text;
  bool faulty_once_cured = false;

  std::vector<Diagnosis> faulty_parts;  ///< Those that the network can do without.

  [[nodiscard]] bool will_be_cured() const { return fault && fault->certain && obstacle.empty(); }
  [[nodiscard]] bool will_be_set_aside() const { return will_be_cured() && cure == Cure::SetAside; }
  /// True if it gives pods a network once `--fix` has run.
  [[nodiscard]] bool will_work() const;
};

[[nodiscard]] Diagnosis diagnose(const Examination& exam, const Place& place);

}  // namespace hosthook::doctor
