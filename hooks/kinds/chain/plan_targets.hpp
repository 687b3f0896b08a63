#pragma once

#include <map>
#include <set>
#include <vector>

#include "kinds/chain/plan_list.hpp"

namespace hosthook {

struct ChainTarget {
  Spot spot;
  std::vector<ChainEntry> entries;  ///< Those of the wanted ones that go there now.
};

struct ChainTargets {
  std::map<HostPath, ChainTarget> lists;
  /// The lists that are to have our entries but cannot be edited now. They keep what they have.
  std::set<HostPath> left_alone;
};

/// The configs that get the wanted entries. The draft says why of each config or entry that is left out.
[[nodiscard]] ChainTargets choose_targets(BareDraft& draft, const Wanted& wanted);

/// The list that a config is, or would become. An error has only its `cause`.
[[nodiscard]] Result<Spot> spot_for(const Forecast& forecast, const Place& base);

}  // namespace hosthook
