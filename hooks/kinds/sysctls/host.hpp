#pragma once

#include <map>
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
  /// For a link's key, the index of that link. One that is made again has another index, and new values.
  std::string link;
  /// The keys that it `overwrites`, as far as writing its own value back would not restore them.
  std::map<HostPath, std::string> neighbours;
};

/// One life of the node's kernel state.
struct Boot {
  std::string kernel;
  /// Its network namespace, which is all that starts anew on a node that is itself a container. Empty before
  /// Linux 5.14.
  std::string network;

  /// The life of one key's value. A key that belongs to no namespace keeps its value as long as the kernel
  /// runs.
  [[nodiscard]] std::string of(const HostPath& path) const;
};

/// The key as `sysctl` prints it, with a `/` for each dot in a link's name.
[[nodiscard]] std::string key_of(const HostPath& path);
/// The directory that a pod mounts for it, such as `/proc/sys/net`.
[[nodiscard]] HostPath group_of(const HostPath& path);
/// The kernel puts a tab between fields, however they were written.
[[nodiscard]] bool same_value(std::string_view left, std::string_view right);

/// Whether it belongs to an IPC, UTS, PID or user namespace, so that a container has its own whatever it
/// mounts.
[[nodiscard]] bool is_a_containers_own(const HostPath& path);
/// Whether the kernel sets the key of every link along with this one, as it does with `net.ipv4.ip_forward`.
[[nodiscard]] bool is_for_every_link(const HostPath& path);
/// Whether setting `path` also sets `other`.
[[nodiscard]] bool overwrites(const HostPath& path, const HostPath& other);

/// Fails if the root has no real `/proc/sys` there. The error is `Errc::BadInput` if the path is not a
/// setting that can be both read and written.
[[nodiscard]] Result<Reading> read(const Root& root, const HostPath& path);

struct Change {
  HostPath path;
  std::optional<std::string>
      from;  ///< Empty for a key that another change overwrites, and that may have gone.
  std::string to;
};
/// Acts only if the value is still `from` (rule 4). Unless the kernel then shows `to`, the old value is put
/// back, since no later run could tell that the value is ours.
[[nodiscard]] Result<> apply(const Root& root, const Change& change);
/// That of this process.
[[nodiscard]] Result<Boot> current_boot();

}  // namespace hosthook::sysctl
