#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

namespace hosthook::packages {

struct PinRequest {
  std::string name;
  std::vector<std::string> packages;  ///< Each `PACKAGE=VERSION`.
  std::string manager;                ///< Empty: the host's own.
  Duration transaction_timeout = std::chrono::minutes{30};
};

/// Records the earlier pins, moves the packages in one transaction, verifies the result and pins it.
///
/// `STATE` is not locked while the package manager runs, since the packages' scripts may call `hook`.
[[nodiscard]] Report pin(const RunOptions& options, const PinRequest& request);

}  // namespace hosthook::packages
