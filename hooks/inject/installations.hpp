#pragma once

#include <string>
#include <vector>

#include "inject/inject.hpp"
#include "inject/stream.hpp"

namespace hosthook::inject {

/// DaemonSets of one namespace that write to the same directories. They share a manifest and a hook.
struct Installation {
  std::vector<const Object*> daemon_sets;
  Json values;                  ///< The chart's: those of the request, with what the DaemonSets tell.
  std::string named_namespace;  ///< As the DaemonSets name it, so it may be empty.
  std::string real_namespace;   ///< Where they will be.
  std::vector<std::string>
      aliases;  ///< The other names that it would have had with other DaemonSets turned on.
  std::vector<HostPath> read_only_dirs;  ///< Where the recipe waits for something to appear.
  bool sets_sysctls = false;
  bool has_hook = false;

  [[nodiscard]] std::string name() const { return string_at(values, "name"); }
  /// Takes the path of a value that is true or false, such as `/cleanup/enabled`.
  [[nodiscard]] bool is_on(std::string_view path) const { return json_at(values, path) == true; }
};

/// At least one, each with its recipe and directories checked. What was found or assumed goes in `told`.
[[nodiscard]] Result<std::vector<Installation>> find_installations(const Stream& stream,
                                                                   const Request& request, const Json& values,
                                                                   Injected& told);

}  // namespace hosthook::inject
