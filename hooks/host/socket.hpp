#pragma once

#include <cstdint>
#include <string>

#include "host/dir.hpp"

namespace hosthook {

enum class Liveness : std::uint8_t { NotASocket, Dead, Live };

/// Connects to a unix socket, and hangs up. Only a refusal is `Dead`, and that also shows for a moment
/// between a server's bind and its listen, so callers ask twice. A mounted socket is not this node's to
/// judge.
[[nodiscard]] Result<Liveness> probe_socket(const Dir& dir, const std::string& name);

}  // namespace hosthook
