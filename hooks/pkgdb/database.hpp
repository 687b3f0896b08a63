#pragma once

#include <optional>
#include <set>
#include <string>

#include "host/root.hpp"
#include "manifest/packages.hpp"
#include "pkgdb/lock_file.hpp"
#include "pkgdb/release.hpp"

/// What the host's package manager has installed and pinned. Nothing here changes either.
namespace hosthook::pkgdb {

struct Database {
  Manager manager = Manager::Apt;
  Releases installed;  ///< A deb of a foreign architecture is `NAME:ARCH`.
  // Of dpkg.
  std::set<std::string> holds;
  bool interrupted = false;  ///< Its journal is not empty, and apt will do nothing until it is.
  // Of dnf and yum.
  std::optional<LockFile> list;
  std::string ignores_locks;  ///< Why no lock would have an effect, if so.

  [[nodiscard]] Locks locks_of(const std::string& name) const;
  /// For a person.
  [[nodiscard]] std::string describe(const Locks& locks) const;
  /// The lock that keeps a package at this version.
  [[nodiscard]] std::string lock_for(const std::string& name, const std::string& version) const;
  /// True if the package is whole, at this version and no other.
  [[nodiscard]] bool has(const std::string& name, const std::string& version) const;
  /// For a person: the installed version, or versions. Empty if there is none.
  [[nodiscard]] std::string version_of(const std::string& name) const;
};

/// `last_list` is where we put the locks of dnf 4 or yum. It is read whatever their plugin's settings say
/// now.
[[nodiscard]] Result<Database> read_database(const Root& root, Manager manager,
                                             const std::optional<HostPath>& last_list = std::nullopt);

/// An error if the host has no database for that format, since that proves nothing.
[[nodiscard]] Result<bool> is_installed(const Root& root, const Package& package);

}  // namespace hosthook::pkgdb
