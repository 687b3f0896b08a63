#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

/// Finds what keeps pods from starting, and leftovers that nobody recorded. It acts on evidence, so every
/// repair can be undone, and a false alarm is a fault.
namespace hosthook::doctor {

struct Request {
  bool fix = false;
  std::vector<std::string> only;  ///< Names of checks; empty means all.
  std::string set_aside_id;
  /// Products that have left this node for good, so that their agents are not just restarting.
  std::vector<std::string> departed;
  bool read_network = false;  ///< This process is in the node's network, even if the root is not its own.

  [[nodiscard]] bool wants(std::string_view check) const;
  [[nodiscard]] bool sees_network_of(const Node& node) const { return node.host_network || read_network; }
};

[[nodiscard]] Result<> check_request(const Request& request);
[[nodiscard]] Report run(const RunOptions& options, const Request& request);

}  // namespace hosthook::doctor
