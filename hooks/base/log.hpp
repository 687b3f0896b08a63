#pragma once

#include <string_view>

#include "base/result.hpp"

/// Logs go to stderr, a line an event. Any text is safe to pass: it is escaped for the chosen format.
namespace hosthook::log {

struct Settings {
  bool json = false;
  bool verbose = false;
};

void configure(Settings settings);
void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(const Error& error);
/// A line that the next one replaces. It shows only on a terminal; an empty one clears it.
void progress(std::string_view message);

}  // namespace hosthook::log
