#pragma once

#include <optional>
#include <set>
#include <string>

#include "commands/driver.hpp"
#include "observe/payload.hpp"

namespace hosthook {

/// A watcher's answer to whether its installation works. It is worked out only when something has changed,
/// and is kept in a file, which is all that `ready` reads.
class Readiness {
 public:
  /// Withdraws the answer of an earlier watcher. With no file, there is only the log.
  Readiness(RunOptions options, std::string file);

  /// Checks the installation as `status` does, logs what is new, and keeps the answer. It does nothing while
  /// the node has the same `fingerprint`, except that a fault is checked again each minute.
  void update(const Payload& payload, const std::string& fingerprint);

 private:
  void publish(const std::string& answer);

  RunOptions options_;
  std::string file_;
  std::optional<std::string> published_;
  std::set<std::string> logged_;
  std::string fingerprint_;
  Deadline next_check_{{}};
};

}  // namespace hosthook
