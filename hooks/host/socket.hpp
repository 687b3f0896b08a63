#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "host/root.hpp"

namespace hosthook {

enum class Liveness : std::uint8_t { NotASocket, Dead, Live };

/// Connects to a unix socket, and hangs up. Only a refusal is `Dead`, and that also shows for a moment
/// between a server's bind and its listen, so callers ask twice. A mounted socket is not this node's to
/// judge.
[[nodiscard]] Result<Liveness> probe_socket(const Dir& dir, const std::string& name);

/// Holds on to the socket that a path leads to, through symlinks and mounts. Empty if there is none.
/// One that nobody listens on is an error with `ECONNREFUSED`.
[[nodiscard]] Result<std::optional<Fd>> open_live_socket(const Root& root, const HostPath& path);

/// A path to an open file. The real one may be longer than a socket's address, and must not be resolved
/// again.
[[nodiscard]] std::string address_of(const Fd& file);

/// Connects to such a socket, sends a request, and reads until the reply is `whole`.
[[nodiscard]] Result<std::string> converse(const Fd& socket, std::string_view request,
                                           const std::function<bool(const std::string&)>& whole,
                                           const Deadline& deadline);

}  // namespace hosthook
