#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/path.hpp"

namespace hosthook {
class Root;
}

/// Reads and sets the kernel's settings, through the `/proc/sys` of a root.
namespace hosthook::sysctl {

inline constexpr const char* kTop = "/proc/sys";

struct Reading {
  std::optional<std::string> value;  ///< Empty if the kernel has no such key.
  bool read_only = false;            ///< Its mount is.
};

/// One life of the node's kernel state.
struct Boot {
  std::string kernel;
  /// Its network namespace, which is all that starts anew on a node that is itself a container. Empty before
  /// Linux 5.14.
  std::string network;

  [[nodiscard]] std::string str() const { return kernel + '/' + network; }
};

/// The key as `sysctl` prints it, with a `/` for each dot in a link's name.
[[nodiscard]] std::string key_of(const HostPath& path);
/// The directory that a pod mounts for it, such as `/proc/sys/net`.
[[nodiscard]] HostPath group_of(const HostPath& path);
/// The kernel puts a tab between fields, however they were written.
[[nodiscard]] bool same_value(std::string_view left, std::string_view right);

/// Fails if the root has no real `/proc/sys` there. The error is `Errc::BadInput` if the path is not a
/// setting that can be both read and written.
[[nodiscard]] Result<Reading> read(const Root& root, const HostPath& path);
/// Acts only if the value is still `from` (rule 4). Unless the kernel then shows `to`, `from` is put back,
/// since no later run could tell that the value is ours.
[[nodiscard]] Result<> change(const Root& root, const HostPath& path, const std::string& from,
                              const std::string& to);
/// That of this process.
[[nodiscard]] Result<Boot> current_boot();

}  // namespace hosthook::sysctl
