#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "node/node.hpp"

namespace hosthook {

/// A process on the host.
struct Process {
  std::string pid;
  std::vector<std::string> words;  ///< Its command line, which is not empty.

  /// The file name of its program.
  [[nodiscard]] std::string program() const { return HostPath{}.follow(words.front()).name(); }
  /// The value of each flag that has one of these names, whether `=` or a space comes before it.
  [[nodiscard]] std::vector<std::string> values_of(const std::set<std::string>& flags) const;
  /// The last of those, or empty.
  [[nodiscard]] std::string value_of(const std::set<std::string>& flags) const;
  /// How a report names it as the source of a value.
  [[nodiscard]] std::string source() const { return "the command line of " + program(); }
};

/// Empty if the root has no `/proc`, so that nobody can tell what runs.
[[nodiscard]] Result<std::vector<Process>> running_processes(const Root& root);

/// True for a process in a container with process ids of its own, such as a node of a cluster inside this
/// one. The paths on its command line are not the host's.
[[nodiscard]] bool is_in_a_container(const Root& root, const Process& process);

/// The names of the programs that run on the host, and of the scripts that they interpret. Each is also there
/// with its first argument, and with its first two, since one program may do several jobs.
[[nodiscard]] Result<std::set<std::string>> running_programs(const Root& root);

/// What shows that a kubelet runs, if anything does. Distributions build it into programs of other names,
/// so its sockets count too.
[[nodiscard]] Result<std::optional<std::string>> sign_of_kubelet(const Node& node);

}  // namespace hosthook
