#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/plan.hpp"
#include "host/process.hpp"
#include "pkgdb/database.hpp"

namespace hosthook::packages {

/// Package names, each with a version.
using Versions = std::map<std::string, std::string>;

/// What a transaction does to one package.
struct Move {
  std::string to;       ///< Empty: it is removed.
  bool beside = false;  ///< Any version that is there already stays too, as a kernel's does.
};
using Moves = std::map<std::string, Move>;

/// How one family of package managers is spoken to. All of these are pure.
struct Dialect {
  /// Lists every version of these packages that is on offer.
  process::Call (*query)(Manager, const std::set<std::string>& names);
  Result<pkgdb::Releases> (*read_offers)(const process::Finished&);
  /// The one transaction that installs these. As a rehearsal, it only prints what it would do.
  process::Call (*transaction)(const pkgdb::Database&, const Versions&, bool rehearsal);
  /// A conflict is `Errc::BadInput`, with the manager's own account of it as the cause.
  Result<Moves> (*read_rehearsal)(const process::Finished&);
  const char* refresh;  ///< The arguments that update its lists.
};

extern const Dialect kApt;
extern const Dialect kDnfAndYum;

[[nodiscard]] inline const Dialect& dialect_of(Manager manager) {
  return manager == Manager::Apt ? kApt : kDnfAndYum;
}

/// Whether a transaction has passed on rpm's warning about a package's `%post` or
/// `%posttrans`.
[[nodiscard]] bool says_that_script_failed(std::string_view printed, const std::string& name,
                                           const std::string& version);

/// Has dnf or yum install a package again, and so run its scripts.
[[nodiscard]] std::vector<std::string> reinstall_command(Manager manager, const std::string& name);

/// The one that is named, or else the one that this host's own packages came from.
[[nodiscard]] Result<Manager> choose_manager(const Root& root, const std::string& named);

/// Waits until no other program has the package database locked.
[[nodiscard]] Result<> wait_for_database(const Root& root, Manager manager, const Deadline& deadline);

/// What a program printed, as one line of bounded length.
[[nodiscard]] std::string in_one_line(std::string_view text);

}  // namespace hosthook::packages
