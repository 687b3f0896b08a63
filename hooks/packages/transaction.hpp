#pragma once

#include <string>
#include <vector>

#include "packages/manager.hpp"

/// Works out the one transaction that a `pin` runs. It asks the package manager, and changes nothing.
namespace hosthook::packages {

/// Reads `PACKAGE=VERSION` words.
[[nodiscard]] Result<Versions> parse_wishes(const std::vector<std::string>& words);

/// The full version that each wish means, and those of their exact dependencies. What is installed is
/// preferred, and then the highest revision. Only a package that has to move is looked up.
[[nodiscard]] Result<Versions> choose_versions(const Root& root, const pkgdb::Database& database,
                                               const Versions& wishes, Duration timeout);

struct Transaction {
  Versions named;  ///< Empty if everything is already as it should be.
  Moves moves;
};

/// Fails unless the package manager can install `targets` and leave every other installed package alone.
[[nodiscard]] Result<Transaction> rehearse(const Root& root, const pkgdb::Database& database,
                                           const Versions& targets, Duration timeout);

/// As the command line has them: `kubelet=1.18.6-00`.
[[nodiscard]] std::vector<std::string> spelled(const Versions& versions);

}  // namespace hosthook::packages
