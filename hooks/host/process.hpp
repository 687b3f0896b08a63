#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace hosthook::process {

/// Runs a program from PATH, with no shell, and returns what it printed. It shares our stdin and stderr,
/// so that it can ask a person to log in. `extra` adds to our environment.
[[nodiscard]] Result<std::string> output_of(const std::vector<std::string>& words,
                                            const std::map<std::string, std::string>& extra,
                                            const Deadline& deadline);

/// From now on, SIGTERM and SIGINT only set `stop_requested`. As PID 1 we would otherwise ignore them.
void catch_stop_signals();
[[nodiscard]] bool stop_requested();

/// Sleeps until a stop is requested.
void idle();

/// Waits until `fd` is readable, a stop is requested, or the time is up. Tells whether `fd` is readable.
/// With -1 it is a sleep that a stop cuts short.
bool wait_for(int fd, Duration timeout);

}  // namespace hosthook::process
