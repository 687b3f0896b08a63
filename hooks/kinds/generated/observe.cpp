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
  return {};
}

}  // namespace hosthook
