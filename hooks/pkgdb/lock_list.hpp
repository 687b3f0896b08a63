#pragma once

#include "pkgdb/lock_file.hpp"

namespace hosthook::pkgdb {

/// The list that the versionlock plugin of dnf 4 and yum reads. A lock is one line. A line that excludes a
/// version is not a lock.
extern const LockFormat kLockList;

}  // namespace hosthook::pkgdb
