#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/plan.hpp"
#include "host/root.hpp"

namespace hosthook {

struct Applied {
  /// As `Line::subject` gives them. Also after a failure, so that the report can name them.
  std::set<Object> changed;
  std::map<Object, std::string> failures;  ///< Why each removal that failed did.
  Result<> result;                         ///< `Errc::Changed` if the node is no longer as the plan saw it.
};

/// Applies a plan. Nothing else changes a node.
///
/// It stops at the end of the first stage that fails, so what a stage waits for always happened.
/// Temp files are named `temp_prefix` + number + ".tmp". The caller holds the state lock.
[[nodiscard]] Applied apply(const Plan& plan, const Root& root, const std::string& temp_prefix);

}  // namespace hosthook
