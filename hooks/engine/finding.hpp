#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.hpp"

namespace hosthook {

/// What a fault does to new pods now, from the least to the worst.
enum class Harm : std::uint8_t { None, Unknown, NoTraffic, NoPods };

/// Whether `doctor --fix` mends a fault.
enum class Repair : std::uint8_t {
  None,
  IfDeparted,  ///< Only once it is told that the product has left the node for good.
  Automatic,
};

/// What `doctor` adds to a line of a report, whose reason is then the evidence.
struct Finding {
  std::string check;
  std::string effect;  ///< On pods.
  std::string fix;
  Harm harm = Harm::None;
  Repair repair = Repair::None;
  std::string product;  ///< The one whose agent has gone, if that is the fault.

  /// Its fields in a JSON report. Those that have their default are left out.
  [[nodiscard]] Json json() const;
  /// Empty for a line that is no finding.
  [[nodiscard]] static std::optional<Finding> of(const Json& line);
};

/// What became of the pod that was started to test a node's pod network.
struct Probe {
  enum class Outcome : std::uint8_t { Passed, NotRun, NoTraffic, NoNetwork };

  Outcome outcome = Outcome::NotRun;
  std::string detail;  ///< A whole clause, such as "a probe pod started, and traffic reached it".

  [[nodiscard]] bool failed() const { return outcome > Outcome::NotRun; }
};

[[nodiscard]] std::string_view to_string(Probe::Outcome outcome);

/// Whether pods can start, and if not, why. A report of `doctor` begins with it.
struct Answer {
  std::string text;
  std::string purpose;  ///< Of the command.
  std::string command;  ///< The one to run next, or empty.
};

}  // namespace hosthook
