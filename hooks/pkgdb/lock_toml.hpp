#pragma once

#include <optional>
#include <string>

#include "pkgdb/lock_file.hpp"

namespace hosthook::pkgdb {

/// dnf5's versionlock.toml. A lock is the text of one `[[packages]]` entry. dnf5 allows a version that any
/// entry allows, so one that only excludes a version counts as a lock too.
extern const LockFormat kLockToml;

/// What we make that file with. One that holds nothing more is ours to remove.
inline constexpr const char* kLockTomlHeader = "# Made by hosthook pin.\nversion = \"1.0\"\n";

/// The entry that keeps a package at this version.
[[nodiscard]] std::string toml_lock_for(const std::string& name, const std::string& version);

/// Why we cannot tell the file's entries apart, if so. `kLockToml` finds none in such a text.
[[nodiscard]] std::optional<std::string> toml_defect(const std::string& text);
/// False if dnf5 passes over the whole file, as it does without `version = "1.0"`.
[[nodiscard]] bool has_known_version(const std::string& text);

}  // namespace hosthook::pkgdb
