#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "manifest/packages.hpp"

/// The list that the versionlock plugin of dnf 4 and yum reads. An edit leaves every other byte as it is.
namespace hosthook::pkgdb {

/// The lines that lock this very package. One that excludes a version is not a lock.
[[nodiscard]] Locks locks_in(std::string_view list, const std::string& name);

/// A line whose wildcard takes in this package among others, and so would still allow other versions of it.
[[nodiscard]] std::optional<std::string> wildcard_for(std::string_view list, const std::string& name);

/// The list with these lines where the package's first lock was, and none of its others.
[[nodiscard]] std::string with_locks(std::string_view list, const std::string& name, const Locks& locks);

}  // namespace hosthook::pkgdb
