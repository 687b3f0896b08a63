#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "node/runtime_config.hpp"

namespace hosthook {

/// What the kubelet is told. Empty means nothing.
struct KubeletConfig {
  Sourced<std::string> root_dir;
  Sourced<std::string> endpoint;  ///< Of its runtime.
  std::vector<std::string> addresses;
};

/// The command line of a running kubelet wins over the files of flags that the layout names, and those win
/// over its config files.
[[nodiscard]] KubeletConfig read_kubelet_config(ConfigReader& reader, const Json& layout,
                                                const std::vector<Process>& processes);

}  // namespace hosthook
