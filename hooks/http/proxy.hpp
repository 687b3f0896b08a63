#pragma once

#include <string>

namespace hosthook::http {

/// Where a request goes. The host is in lower case, and an IPv6 address has no brackets.
struct Destination {
  bool tls = true;
  std::string host;
  std::string port;
};

/// Whether kubectl would reach this destination directly, given this NO_PROXY. It always does for loopback.
[[nodiscard]] bool bypasses_proxy(const Destination& destination, const std::string& no_proxy);

/// The proxy that kubectl would take from the environment. Empty if it would connect directly.
[[nodiscard]] std::string proxy_from_environment(const Destination& destination);

}  // namespace hosthook::http
