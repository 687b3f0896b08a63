#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "manifest/manifest.hpp"
#include "node/node.hpp"
#include "packages/manager.hpp"

/// The manifest of a `pin`, before and after its transaction. All of these are pure.
namespace hosthook::packages {

[[nodiscard]] std::optional<Manifest> record_in(const Ledger& ledger, const std::string& name);

/// Refuses a name or a package that is another installation's, and a pin that would not hold.
[[nodiscard]] Result<> check_can_pin(const Ledger& ledger, const std::string& name,
                                     const pkgdb::Database& database, const Versions& packages);

/// The new versions that a killed transaction of ours left listed beside the old ones.
[[nodiscard]] Versions doubled_packages(const Ledger& ledger, const std::string& name,
                                        const pkgdb::Database& database);

/// The command that lets a killed transaction of ours be run again. Empty if none is needed.
/// Somebody else's unfinished transaction is an error, and so is a doubled package that is not `moving`.
[[nodiscard]] Result<std::vector<std::string>> plan_repair(const Ledger& ledger, const std::string& name,
                                                           const pkgdb::Database& database,
                                                           const Versions& moving);

/// The targets, and the new dependencies that a killed transaction of ours left torn.
[[nodiscard]] Versions with_torn(const Ledger& ledger, const std::string& name,
                                 const pkgdb::Database& database, Versions targets);

/// Covers the earlier locks, our old ones and our new ones (rule 1).
[[nodiscard]] Manifest record_ahead(const Ledger& ledger, const std::string& name, const NodeDirs& dirs,
                                    const pkgdb::Database& database, const Versions& targets);

struct FinishedPins {
  Manifest record;
  std::map<std::string, Locks> locks;
  std::vector<Line> lines;
};

/// The end state: each target locked, and any package that is no longer named let go.
[[nodiscard]] FinishedPins finished_pins(Manifest ahead, const pkgdb::Database& database,
                                         const Versions& targets);

}  // namespace hosthook::packages
