#pragma once

#include <cstdint>

#include "base/result.hpp"

/// TCP ports in the network of this process.
namespace hosthook {

/// Connects to a port on 127.0.0.1, and hangs up. A refusal is an error with `ECONNREFUSED`.
[[nodiscard]] Result<> knock_on_loopback(std::uint16_t port);

/// Accepts connections on every address, and closes each at once, until a stop is requested.
[[nodiscard]] Result<> answer_until_stopped(std::uint16_t port);

}  // namespace hosthook
