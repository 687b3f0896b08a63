#pragma once

#include <string>
#include <vector>

#include "inject/inject.hpp"
#include "inject/stream.hpp"

namespace hosthook::inject {

/// DaemonSets of one namespace that write to the same directories. They share a manifest and a hook.
struct Installation {
  std::vector<const Object*> daemon_sets;
  Json values;       ///< The request's, with what the DaemonSets tell.
  std::string in;    ///< As they name it, so it may be empty.
  std::string home;  ///< Where they will be.
};

/// At least one, each with its recipe and directories checked. What was found or assumed goes in `told`.
[[nodiscard]] Result<std::vector<Installation>> find_installations(const Stream& stream,
                                                                   const Request& request, const Json& values,
                                                                   Injected& told);

}  // namespace hosthook::inject
