#include "observe/locator.hpp"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "base/yaml.hpp"

namespace hosthook {

Locator::Locator(const Node& node, const Ledger& ledger) : node_{&node} {
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [path, dir] : manifest.directories) made_.insert(dir.place.given);
  }
}

Result<Place> Locator::place(const RecipePath& where, const HostPath& deepest) {
  Place place = TRY(base_of(where, deepest));
  for (const std::string& name : where.path.names_below(place.given)) place = place / name;
  return place;
}

Result<Place> Locator::base_of(const RecipePath& where, HostPath dir) {
  const NodeDirs& dirs = node_->dirs;
  if (where.base == dirs.bin.given) return dirs.bin;
  if (where.base == dirs.net.given) return dirs.net;
  dir = where.base.value_or(dir);
  for (HostPath above = dir; !above.is_root(); above = above.parent()) {
    if (made_.contains(above)) dir = above.parent();
  }
  for (;; dir = dir.parent()) {
    auto known = resolved_.find(dir);
    if (known == resolved_.end()) {
      Resolved resolved = TRY(node_->root.resolve(dir));
      known = resolved_.emplace(dir, std::move(resolved)).first;
    }
    const Resolved& base = known->second;
    if (base.is_directory()) return Place{.given = dir, .base = base.path, .path = base.path};
  }
}

Result<> Locator::check(const Place& place, bool directory, int line) const {
  const NodeDirs& dirs = node_->dirs;
  if (std::max(place.path.str().size(), place.given.str().size()) >= PATH_MAX)
    return error_at(line, "a path that it places is longer than 4095 bytes");
  if (dirs.state.top.path.contains(place.path)) {
    return error_at(
        line, fmt::format("{} is in the state directory, {}", place.given.str(), dirs.state.top.given.str()));
  }
  for (const Place* dir : {&dirs.bin, &dirs.net, &dirs.state.top}) {
    if (!directory && (place.path.contains(dir->path) || place.given.contains(dir->given))) {
      return error_at(line,
                      fmt::format("{} has to stay a directory, for {}", place.given.str(), dir->given.str()));
    }
  }
  return {};
}

Result<Place> Locator::pattern(const RecipePath& where) {
  HostPath literal = where.path.parent();
  while (literal.str().find('*') != std::string::npos) literal = literal.parent();
  Place found = TRY(place(where, literal));
  TRY(check(found, false, where.line));
  if (found.path == found.base) return error_at(where.line, "a pattern cannot be a base directory");
  return found;
}

Result<Wanted> locate(const Payload& payload, const Node& node, const Ledger& ledger) {
  Locator locator{node, ledger};
  Wanted wanted;
  wanted.leaves = payload.recipe.leaves;
  const auto located = Kinds::try_each([&]<class K>(K) { return K::locate(payload, locator, wanted); });
  if (located) return wanted;
  if (located.error().code == Errc::BadInput) return recipe_error(payload.recipe.origin, located.error());
  return Failure{located.error()};
}

}  // namespace hosthook
