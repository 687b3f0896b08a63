#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {

Result<> GeneratedKind::locate(const Payload& payload, Locator& locator, Wishes& wishes) {
  const NodeDirs& dirs = locator.node().dirs;
  for (const auto& [where, signature] : payload.recipe.generated) {
    const Place place = TRY(locator.pattern(where));
    wishes.generated[place.path] = {.place = place, .signature = signature};
    // The product may have used any of the runtime's bin dirs.
    for (const Place& dir : dirs.searched) {
      if (place.path.parent() != dirs.bin.path) break;
      wishes.generated[dir.path / place.path.name()] = {.place = dir / place.path.name(),
                                                        .signature = signature};
    }
  }
  return {};
}

Result<> GeneratedKind::observe(Surveyor& surveyor) {
  const auto see_patterns = [&](const auto& patterns) {
    for (const auto& [path, pattern] : patterns) {
      surveyor.observer.see_matches(pattern.place, !pattern.signature.empty());
      surveyor.see_with_directories({pattern.place});
    }
  };
  see_patterns(surveyor.wanted->generated);
  for (const Manifest* manifest : surveyor.manifests) see_patterns(manifest->generated);
  for (const CopiedBase& copy : surveyor.copies) {
    for (const auto& [path, pattern] : surveyor.survey.stored.ledger.at(copy.name).generated) {
      const auto there = copy.copy_of(pattern.place);
      if (!there) continue;
      for (const Place& place : {pattern.place, *there})
        surveyor.observer.see_matches(place, !pattern.signature.empty());
    }
  }
  if (surveyor.wanted->generated.empty()) return {};

  // A new pattern inherits what another's product has made, which depends on where that one's older files
  // are.
  std::vector<Place> older;
  for (const auto& [name, manifest] : surveyor.survey.stored.ledger) {
    for (const auto& [path, pattern] : manifest.generated) {
      for (const auto& [match, content] : pattern.predating)
        older.push_back({.given = match, .base = pattern.place.base, .path = match});
    }
  }
  std::erase_if(older, [](const Place& place) { return !place.base.contains(place.path); });
  surveyor.observer.see(older);
  return {};
}

}  // namespace hosthook
