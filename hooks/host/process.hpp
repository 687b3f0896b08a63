#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"
#include "host/root.hpp"

namespace hosthook::process {

/// Runs a program from PATH, with no shell, and returns what it printed. It shares our stdin and stderr,
/// so that it can ask a person to log in. `extra` adds to our environment.
[[nodiscard]] Result<std::string> output_of(const std::vector<std::string>& words,
                                            const std::map<std::string, std::string>& extra,
                                            const Deadline& deadline);

/// One run of one of the host's own programs.
struct Call {
  std::vector<std::string> words;  ///< The first is a path, or a name in the host's bin and sbin dirs.
  std::string input;
  std::map<std::string, std::string> environment;  ///< Added to ours, after PATH and the C locale.
  /// For a program that may well misbehave. It can write only 1 MiB, and what it starts is killed with it.
  bool confined = false;
};

struct Finished {
  int status = 0;  ///< The exit code, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// Where the host has a program, if it does.
[[nodiscard]] Result<std::optional<HostPath>> find_program(const Root& root, const std::string& name);

/// Runs it with no shell, and with `root` as its `/`. It is killed at the deadline.
/// A program that the host lacks is an error with `ENOENT`; one that exits with a failure is not an error.
[[nodiscard]] Result<Finished> run(const Root& root, const Call& call, const Deadline& deadline);

/// From now on, SIGTERM and SIGINT only set `stop_requested`. As PID 1 we would otherwise ignore them.
void catch_stop_signals();
[[nodiscard]] bool stop_requested();

/// Sleeps until a stop is requested.
void idle();

/// Waits until `fd` is readable, a stop is requested, or the time is up. Tells whether `fd` is readable.
/// With -1 it is a sleep that a stop cuts short.
bool wait_for(int fd, Duration timeout);

}  // namespace hosthook::process
