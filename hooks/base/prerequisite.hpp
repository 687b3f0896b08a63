#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/path.hpp"

namespace hosthook {

/// Something that a product's agent provides once it runs. Exactly one of the three is set.
struct Prerequisite {
  std::optional<HostPath> socket;
  std::optional<HostPath> file;
  std::uint16_t port = 0;  ///< On the loopback.

  /// Of the socket or the file. For a port it is the root.
  [[nodiscard]] HostPath path() const { return socket.value_or(file.value_or(HostPath{})); }
  [[nodiscard]] std::string name() const { return port != 0 ? "port " + std::to_string(port) : path().str(); }
  friend bool operator==(const Prerequisite&, const Prerequisite&) = default;
};

}  // namespace hosthook
