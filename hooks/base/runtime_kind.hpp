#pragma once

#include <cstdint>

namespace hosthook {

enum class RuntimeKind : std::uint8_t {
  Unknown,
  Containerd,  ///< It has no network if its first config is bad, and never calls a pod's cached config.
  CriO,        ///< It passes over a bad config, and calls a pod's cached config to delete that pod.
};

}  // namespace hosthook
