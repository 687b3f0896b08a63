#pragma once

#include <string>
#include <vector>

#include "compare/state.hpp"
#include "engine/report.hpp"

namespace hosthook::compare {

/// It points into the two states.
struct Difference {
  Object object;
  const Item* before = nullptr;  ///< Null if it has appeared.
  const Item* after = nullptr;   ///< Null if it has gone.
};

struct Comparison {
  std::vector<Difference> differences;
  std::map<Object, std::string> unknown;  ///< What may differ unseen (rule 10).
  std::vector<std::string> warnings;

  /// One for each difference, and for each thing that is unknown.
  [[nodiscard]] std::vector<Line> lines() const;
};

/// Compares what both states cover, and leaves out what the pods of the earlier networks have caused.
[[nodiscard]] Comparison compare_states(const NodeState& before, const NodeState& after);

/// The entries that `after` has gained. Empty if the config has changed in any other way too.
[[nodiscard]] std::vector<ConfigEntry> entries_gained(const Config& before, const Config& after);

/// As a person would name it.
[[nodiscard]] std::string label_of(const Object& object);

}  // namespace hosthook::compare
