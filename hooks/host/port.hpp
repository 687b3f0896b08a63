#pragma once

#include <cstdint>

#include "base/result.hpp"

/// TCP ports in the network of this process.
namespace hosthook {

/// True only if the port on 127.0.0.1 refuses a connection.
[[nodiscard]] bool is_refused_on_loopback(std::uint16_t port);

/// Accepts connections on every address, and closes each at once, until a stop is requested.
[[nodiscard]] Result<> answer_until_stopped(std::uint16_t port);

}  // namespace hosthook
