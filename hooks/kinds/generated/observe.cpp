#include <algorithm>

#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {
namespace {

void see_pattern(Surveyor& surveyor, const Place& pattern, const Signature& signature) {
  surveyor.observer.see_matches(pattern, !signature.empty());
  surveyor.see_with_directories({pattern});
}

bool is_recorded(const Surveyor& surveyor, const HostPath& pattern) {
  return std::ranges::any_of(surveyor.manifests,
                             [&](const Manifest* manifest) { return manifest->generated.contains(pattern); });
}

Place place_in(const Place& pattern, const HostPath& path) {
  return {.given = path, .base = pattern.base, .path = path};
}

/// Elsewhere a directory may hold gigabytes, and the times alone have to do.
void see_neighbours(Surveyor& surveyor, const Place& pattern) {
  if (!surveyor.node->dirs.is_cni_dir(pattern.base)) return;
  std::vector<Place> files = surveyor.observer.find(pattern.parent() / "*").value_or(Matches{}).paths;
  std::erase_if(files, [&](const Place& file) { return fits_pattern(pattern, file.path); });
  surveyor.observer.see(files);
  surveyor.survey.neighbours[pattern.path] = std::move(files);
}

/// Only the neighbours that a match may be a copy of are hashed again. Of the rest, it is enough to see which
/// have gone.
void see_sources_of_matches(Surveyor& surveyor, const GeneratedEntry& entry) {
  if (entry.neighbours.empty()) return;
  const Snapshot& disk = surveyor.observer.snapshot();
  std::set<std::string> hashes;
  for (const Place& match : disk.matches.at(entry.place.path).value_or(Matches{}).paths)
    hashes.insert(disk.at(match.path).file.content.sha256);
  std::vector<Place> sources;
  for (const auto& [path, hash] : entry.neighbours) {
    if (!entry.place.base.contains(path)) continue;
    if (hashes.contains(hash) || surveyor.node->root.kind_of(path) == std::nullopt)
      sources.push_back(place_in(entry.place, path));
  }
  surveyor.observer.see(sources);
}

/// A new pattern inherits what another's product has made, which depends on where that one's older files are.
void see_older_matches(Surveyor& surveyor) {
  std::vector<Place> older;
  for (const auto& [name, manifest] : surveyor.survey.stored.ledger) {
    for (const auto& [path, entry] : manifest.generated) {
      for (const auto& [match, content] : entry.predating) {
        if (entry.place.base.contains(match)) older.push_back(place_in(entry.place, match));
      }
    }
  }
  surveyor.observer.see(older);
}

}  // namespace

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
  for (const auto& [path, pattern] : surveyor.wanted->generated) {
    see_pattern(surveyor, pattern.place, pattern.signature);
    if (surveyor.focus.goal == Goal::Install && !is_recorded(surveyor, path))
      see_neighbours(surveyor, pattern.place);
  }
  for (const Manifest* manifest : surveyor.manifests) {
    for (const auto& [path, entry] : manifest->generated) {
      see_pattern(surveyor, entry.place, entry.signature);
      see_sources_of_matches(surveyor, entry);
    }
  }
  for (const CopiedBase& copy : surveyor.survey.copies) {
    for (const auto& [path, entry] : surveyor.survey.stored.ledger.at(copy.name).generated) {
      const auto there = copy.copy_of(entry.place);
      if (!there) continue;
      for (const Place& place : {entry.place, *there}) see_pattern(surveyor, place, entry.signature);
    }
  }
  if (!surveyor.wanted->generated.empty()) see_older_matches(surveyor);
  return {};
}

}  // namespace hosthook
