#pragma once

#include <optional>
#include <vector>

#include "cni/plugin_list.hpp"
#include "plan/draft.hpp"

namespace hosthook {

/// A list that is to carry entries, and the config that it is made of: itself, or a single-plugin one.
struct Spot {
  Place list;
  std::optional<Place> single;
  Image unchained;
  cni::PluginList config;  ///< `unchained` as a list.
};

/// Plans one list: takes every installation's entries out, and puts those that stay into `spot`.
/// `mine` is what this installation wants there; absent, it keeps what it has.
void rechain(BareDraft& draft, const ChainedList& list, std::optional<Spot> spot,
             std::optional<std::vector<ChainEntry>> mine);

}  // namespace hosthook
