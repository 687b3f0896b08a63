#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/prerequisite.hpp"
#include "kinds/kinds.hpp"
#include "recipe/variables.hpp"

namespace hosthook {

/// What keeps writing the product's files.
struct WriterNames {
  std::vector<std::string> daemon_sets;
  std::vector<std::string> processes;

  /// Whether a DaemonSet has one of these names, perhaps after a prefix such as its release's name.
  [[nodiscard]] bool names_daemon_set(const std::string& name) const;
  /// The first of `processes` that is one of these programs.
  [[nodiscard]] std::optional<std::string> running_among(const std::set<std::string>& programs) const;
};

/// Something that the product's plugin needs from its agent.
struct AgentNeed : Prerequisite {
  std::vector<std::string> plugins;  ///< Those that need it. Empty means each of the product's.
};

/// What one product puts on a node, with its variables filled in. Nothing here has met the disk yet.
struct Recipe : Kinds::Rules {
  std::string origin;  ///< The file that it came from, for relative sources and for errors.
  std::string name;
  WriterNames writers;
  std::vector<AgentNeed> needs;
  std::vector<std::string> leaves;  ///< Sentences on what it knowingly does not remove.
  bool built_in = false;            ///< Its text is that of a built-in recipe.
};

/// Every error is `Errc::BadInput` and names its line.
[[nodiscard]] Result<Recipe> parse_recipe(const std::string& text, const std::string& origin,
                                          const Variables& variables);

/// Words an error that has only a cause as one about the recipe from `origin`.
[[nodiscard]] Failure recipe_error(const std::string& origin, Error error);

}  // namespace hosthook
