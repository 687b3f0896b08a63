#pragma once

#include <string>
#include <vector>

#include "base/path.hpp"

namespace hosthook {

/// Something that a runtime's config names, and that is not there.
struct RuntimeConfigFault {
  HostPath file;
  std::string evidence;
  bool only_at_start = false;  ///< A runtime that is running already does not notice it.
};

/// What discovery learns of the runtime and the kubelet besides their directories. Only `doctor` needs it.
struct Services {
  std::vector<RuntimeConfigFault> faults;
  bool runs_loopback_plugin = false;  ///< The runtime surely runs `loopback` from a bin dir for every pod.
  bool distribution_runs = false;     ///< A program such as k3s does, which is the kubelet too.
  /// The product whose agent is part of that program, as Flannel's is of k3s. Empty if there is none.
  std::string built_in_agent;
};

}  // namespace hosthook
