#include "node/snapshot.hpp"

#include <algorithm>

namespace hosthook {

const Seen& Snapshot::at(const HostPath& path) const {
  static const Seen absent;
  static const Seen absent_and_read_only{.read_only = true};
  static const Seen unseen{.state = Seen::State::Blocked,
                           .obstacle = Error{.what = "cannot decide what to do with a path",
                                             .cause = "it could not be inspected"}};
  if (const auto seen = paths.find(path); seen != paths.end()) return seen->second;
  if (const auto nothing = missing.find(path); nothing != missing.end())
    return nothing->second ? absent_and_read_only : absent;
  const auto listing = listings.find(path.parent());
  const bool listed = listing != listings.end() && listing->second;
  return listed && !std::ranges::binary_search(*listing->second, path.name()) ? absent : unseen;
}

void Snapshot::assume_writable() {
  assumed_writable = true;
  for (auto& [path, seen] : paths) seen.read_only = false;
  for (auto& [path, read_only] : missing) read_only = false;
}

std::vector<Place> Snapshot::lineage(const Place& place) const {
  const HostPath& deepest = bases.at(place.base).deepest;
  std::vector<Place> dirs;
  for (Place dir = place.parent(); !dir.path.contains(deepest); dir = dir.parent()) {
    dirs.push_back(dir);
    if (dir.path == dir.base) dirs.back().base = deepest;
  }
  std::ranges::reverse(dirs);
  return dirs;
}

}  // namespace hosthook
