#pragma once

#include <map>
#include <set>

#include "observe/payload.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// Finds the base of each of a recipe's paths on this node (rule 8). A directory that an installation made is
/// never one.
class Locator {
 public:
  Locator(const Node& node, const Ledger& ledger);

  [[nodiscard]] const Node& node() const { return *node_; }

  /// `deepest` is the deepest directory that may be the base of an absolute path.
  [[nodiscard]] Result<Place> place(const RecipePath& where, const HostPath& deepest);
  /// The same for a path that may hold `*`. It also makes the check below.
  [[nodiscard]] Result<Place> pattern(const RecipePath& where);
  /// Refuses a place in `STATE`, and a file where one of the node's own directories has to be.
  [[nodiscard]] Result<> check(const Place& place, bool directory, int line) const;

 private:
  [[nodiscard]] Result<Place> base_of(const RecipePath& where, HostPath dir);

  const Node* node_;
  std::set<HostPath> made_;
  std::map<HostPath, Resolved> resolved_;
};

/// What a recipe wants on this node.
[[nodiscard]] Result<Wanted> locate(const Payload& payload, const Node& node, const Ledger& ledger);

/// The same for one kind of thing that a built-in recipe describes.
template <IsKind K>
[[nodiscard]] Result<Wanted> locate_only(const Recipe& product, const Node& node) {
  Locator locator{node, {}};
  Wanted wanted;
  TRY(K::locate({.recipe = product}, locator, wanted));
  return wanted;
}

}  // namespace hosthook
