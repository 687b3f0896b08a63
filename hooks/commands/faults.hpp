#pragma once

#include <string>
#include <vector>

#include "commands/driver.hpp"
#include "observe/payload.hpp"

namespace hosthook {

/// What needs attention in an installation, each as one line.
struct Faults {
  /// What keeps the product from working: something of ours is missing, unchained, waiting or unable to run.
  std::vector<std::string> faults;
  /// The rest, such as a file that another product has replaced, or one that is held.
  std::vector<std::string> remarks;
};

/// It changes nothing. If the node cannot be read, that is the fault.
[[nodiscard]] Faults find_faults(const RunOptions& options, const Payload& payload);

}  // namespace hosthook
