#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

/// Finds, and repairs, leftovers that nobody recorded. It acts on evidence, so every repair can be undone,
/// and a false alarm is a fault.
namespace hosthook::doctor {

struct Request {
  bool fix = false;
  std::vector<std::string> only;  ///< Names of checks; empty means all.
  std::string set_aside_id;
};

[[nodiscard]] Result<> check_request(const Request& request);
[[nodiscard]] Report run(const RunOptions& options, const Request& request);

}  // namespace hosthook::doctor
