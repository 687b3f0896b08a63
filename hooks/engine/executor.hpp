#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/plan.hpp"
#include "engine/state_lock.hpp"
#include "host/root.hpp"

namespace hosthook {

struct Applied {
  /// As `Line::subject` gives them. Also after a failure, so that the report can name them.
  std::set<Object> changed;
  std::map<Object, std::string> failures;  ///< Why each removal that failed did.
  Result<> result;                         ///< `Errc::Changed` if the node is no longer as the plan saw it.
};

/// Applies a plan. Nothing else changes a node, and only the holder of an exclusive lock may call it.
///
/// It stops at the end of the first stage that fails, so what a stage waits for always happened.
[[nodiscard]] Applied apply(const Plan& plan, const Root& root, const StateLock& lock);

/// The one action that can run without the lock. A package manager has to, since the scripts of its packages
/// may call `hook`. It returns all that the program printed.
[[nodiscard]] Result<std::string> run_program(const RunProgram& run, const Root& root);

}  // namespace hosthook
