#pragma once

#include "cluster/commands.hpp"
#include "compare/commands.hpp"

/// `snapshot`, `diff` and `learn` for a whole cluster. Read-only workers take the snapshots.
namespace hosthook::cluster {

[[nodiscard]] Report snapshot(const Options& options, const compare::Request& request);
[[nodiscard]] Report diff(const Options& options, const compare::Request& request);
[[nodiscard]] Report learn(const Options& options, const compare::Request& request);

}  // namespace hosthook::cluster
