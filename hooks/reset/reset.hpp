#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

namespace hosthook::reset {

struct Request {
  bool yes = false;
  std::vector<std::string> only;  ///< Empty: every step.
  Duration grace = std::chrono::seconds{1};
};

/// Clears a node that is leaving its cluster. Each step observes afresh. At the end all of them look again,
/// changing nothing, and only that decides the result.
[[nodiscard]] Report run(const RunOptions& options, const Request& request);

}  // namespace hosthook::reset
