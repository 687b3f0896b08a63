#pragma once

#include <cstdint>
#include <string_view>

namespace hosthook {

/// How far an installation has got.
enum class Phase : std::uint8_t { Installing, Installed, Uninstalling };

[[nodiscard]] inline std::string_view to_string(Phase phase) {
  if (phase == Phase::Installing) return "installing";
  return phase == Phase::Installed ? "installed" : "uninstalling";
}

}  // namespace hosthook
