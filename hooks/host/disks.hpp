#pragma once

#include <optional>
#include <string>

#include "host/root.hpp"

/// Telling a disk that is not mounted from a directory that was deleted (rule 14).
namespace hosthook {

/// Where a directory is, or would be, within its filesystem, if that is a disk of its own or a bind mount
/// from elsewhere. It is the same from the host and from a container. Empty for the root's filesystem, and
/// for memory.
///
/// A path that ends as `dir` does is given as `dir`. On the host that is still a disk. In a container it may
/// be no more than the mount of one of the host's directories.
[[nodiscard]] Result<std::optional<HostPath>> path_on_own_disk(const Root& root, const HostPath& dir);

/// Says why, if the directory is missing and the host shows signs that it is on a disk which is not mounted:
/// a symlink that leads nowhere, or a line of /etc/fstab whose mount point is an empty directory.
[[nodiscard]] Result<std::optional<std::string>> sign_of_missing_disk(const Root& root, const HostPath& dir);

}  // namespace hosthook
