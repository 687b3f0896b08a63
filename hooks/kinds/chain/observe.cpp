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
  // A config that has our entries may have been given any name.
  std::set<HostPath> chained_dirs;
  for (const auto& [name, manifest] : surveyor.survey.stored.ledger) {
    for (const auto& [path, config] : manifest.chained) chained_dirs.insert(path.parent());
  }
  for (const CopiedBase& copy : surveyor.survey.copies) {
    if (chained_dirs.contains(copy.from.path)) chained_dirs.insert(copy.to.path);
  }
  for (const auto& [path, dir] : surveyor.survey.net_dirs) {
    if (chained_dirs.contains(path)) surveyor.observer.read_every_file(dir);
  }
  return {};
}

}  // namespace hosthook
