#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {

Result<> ChainKind::locate(const Payload& payload, Locator& /*locator*/, Wishes& wishes) {
  wishes.chain = payload.recipe.chain;
  return {};
}

Result<> ChainKind::observe(Surveyor& surveyor) {
  for (const Manifest* manifest : surveyor.manifests) {
    for (const auto& [path, config] : manifest->chained) surveyor.add_net_dir(config.place.parent());
  }
  return {};
}

}  // namespace hosthook
