#include "node/prerequisites.hpp"

#include <cerrno>

#include "host/port.hpp"
#include "host/socket.hpp"

namespace hosthook {

Result<std::optional<std::string>> fault_of(const Root& root, const Prerequisite& needed) {
  using Fault = std::optional<std::string>;
  const Fault refuses{"refuses connections"};
  const auto after = [&](const Error& error) -> Result<Fault> {
    if (error.os_errno == ECONNREFUSED) return refuses;
    if (error.os_errno == ENOTDIR) return Fault{"is missing"};
    return Failure{error};
  };
  if (needed.port != 0) {
    const auto answered = knock_on_loopback(needed.port);
    return answered ? Fault{} : after(answered.error());
  }
  const auto kind = root.kind_of(needed.path());
  if (!kind) return after(kind.error());
  if (!*kind) return Fault{"is missing"};
  if (!needed.socket) return Fault{};
  const auto live = open_live_socket(root, needed.path());
  if (!live) return after(live.error());
  return *live ? Fault{} : refuses;
}

}  // namespace hosthook
