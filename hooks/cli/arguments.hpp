#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/log.hpp"
#include "engine/report.hpp"

namespace hosthook {

/// A command line, understood.
struct Invocation {
  bool json = false;
  log::Settings log;
  std::string text;                 ///< Help or the version, to print instead of running anything.
  std::function<Report()> command;  ///< For a bad command line, it reports just that.
};

[[nodiscard]] Invocation parse_arguments(std::span<const char* const> arguments);

}  // namespace hosthook
