#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "host/root.hpp"

namespace hosthook {

struct Mount {
  HostPath path;
  std::string type;
  std::string id;
  HostPath source;  ///< The directory of its filesystem that shows there.
};

/// The kernel and /etc/fstab escape spaces, tabs, newlines and backslashes.
[[nodiscard]] std::string unescaped_mount_path(std::string text);

/// Reads the text of /proc/PID/mountinfo. A line that it cannot read is an error (rule 10).
[[nodiscard]] Result<std::vector<Mount>> parse_mountinfo(std::string_view text);

/// The mounts inside a root, oldest first. In a container, those that the host's init still has are listed
/// too, since our own unmounts may not reach it.
[[nodiscard]] Result<std::vector<Mount>> list_mounts(const Root& root);

/// Unmounts, neither lazily nor by force. `inside` is a bind mount that holds this one. It is first cut off
/// from its source, which would otherwise lose its own mount at that place too.
[[nodiscard]] Result<> unmount(const Root& root, const HostPath& path, const std::optional<HostPath>& inside,
                               Duration timeout);

}  // namespace hosthook
