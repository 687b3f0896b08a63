#pragma once

#include <string>
#include <vector>

#include "node/node.hpp"

namespace hosthook {

/// A command line that acts on the same node as this run.
[[nodiscard]] std::string command_line(const NodeFlags& flags, std::vector<std::string> words,
                                       const std::string& program = "hosthook");

}  // namespace hosthook
