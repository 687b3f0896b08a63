#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/draft.hpp"

/// Keeping the guests in our configs (see plan_own_configs.hpp).
///
/// The files kind knows nothing of guests. A config that has gained only guests counts as another version of
/// our file, and what a recipe wants there is given the same guests before it is planned.
namespace hosthook {

/// What a recipe wants, with the guests that its configs have on this node.
class Guests {
 public:
  Guests(const Survey& survey, const Manifest& mine, const Wanted& by_recipe);

  [[nodiscard]] const Wanted& wanted() const { return with_guests_ ? *with_guests_ : *by_recipe_; }

  /// Records the recipe's own configs, and reports the guests that stay. The files are planned by then.
  void record(Draft& draft) const;

 private:
  struct Hosted {
    Content by_recipe;
    std::vector<std::string> guests;
  };
  void keep_guests_of(const View& view, const WantedPath& want, const OwnConfig& own);

  const Survey* survey_;
  const Manifest* mine_;
  const Wanted* by_recipe_;
  std::optional<Wanted> with_guests_;
  std::vector<OwnConfig> own_configs_;
  std::map<HostPath, Hosted> hosted_;
};

/// Sets aside each config of ours whose edit or removal would lose what somebody else has added (rule 13).
void set_aside_configs_with_guests(BareDraft& draft);

}  // namespace hosthook
