#include "lifecycle/wanted.hpp"

#include <set>

#include <fmt/format.h>

#include "base/yaml.hpp"

namespace hosthook {
namespace {

class Locator {
 public:
  Locator(const Node& node, const Ledger& ledger) : node_{&node} {
    for (const auto& [name, manifest] : ledger) {
      for (const auto& [path, dir] : manifest.directories) made_.insert(dir.place.given);
    }
  }

  /// `deepest` is the deepest directory that may be the base of an absolute path.
  Result<Place> place(const RecipePath& where, const HostPath& deepest) {
    Place place = TRY(base_of(where, deepest));
    for (const std::string& name : where.path.names_below(place.given)) place = place / name;
    return place;
  }

 private:
  Result<Place> base_of(const RecipePath& where, HostPath dir) {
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

  const Node* node_;
  std::set<HostPath> made_;
  std::map<HostPath, Resolved> resolved_;
};

Result<> check_place(const Place& place, bool directory, int line, const NodeDirs& dirs) {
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

Result<> locate_files(const Payload& payload, const Node& node, Locator& locator, Wanted& wanted) {
  std::map<HostPath, int> lines;
  for (std::size_t index = 0; index < payload.items.size(); ++index) {
    const FileRule& rule = payload.recipe.files[index];
    const bool tree = payload.items[index].front().image.content.kind == Kind::Directory;
    const Place top = TRY(locator.place(rule.where, tree ? rule.where.path : rule.where.path.parent()));
    if (payload.items[index].front().unlisted && TRY(node.root.resolve(top.path)).is_directory()) {
      return error_at(rule.where.line,
                      fmt::format("{} is missing, so what in {} is the product's is unknown", rule.value,
                                  top.given.str()),
                      "provide that directory, or list the files one by one");
    }
    for (const auto& [names, image, unlisted] : payload.items[index]) {
      Place place = top;
      for (const std::string& name : names) place = place / name;
      const bool directory = image.content.kind == Kind::Directory;
      TRY(check_place(place, directory, rule.where.line, node.dirs));
      if (place.path == place.base) continue;  // A directory that merges into its base.

      const auto [slot, added] = wanted.paths.emplace(
          place.path, WantedPath{.place = place,
                                 .image = image,
                                 .optional = rule.optional,
                                 .kubeconfig = rule.source == FileRule::Source::Kubeconfig});
      if (!added && (!directory || slot->second.image.content.kind != Kind::Directory)) {
        return error_at(rule.where.line,
                        fmt::format("{} is repeated from line {}", place.given.str(), lines[place.path]));
      }
      lines.emplace(place.path, rule.where.line);
    }
  }
  for (const auto& [path, line] : lines) {
    for (HostPath above = path.parent(); !above.is_root(); above = above.parent()) {
      const auto other = wanted.paths.find(above);
      if (other == wanted.paths.end() || other->second.image.content.kind == Kind::Directory) continue;
      return error_at(line, fmt::format("{} is below the file of line {}", path.str(), lines.at(above)));
    }
  }
  return {};
}

Result<Place> locate_pattern(const RecipePath& where, const Node& node, Locator& locator) {
  HostPath literal = where.path.parent();
  while (literal.str().find('*') != std::string::npos) literal = literal.parent();
  Place place = TRY(locator.place(where, literal));
  TRY(check_place(place, false, where.line, node.dirs));
  if (place.path == place.base) return error_at(where.line, "a pattern cannot be a base directory");
  return place;
}

Result<> locate_patterns(const Recipe& recipe, const Node& node, Locator& locator, Wanted& wanted) {
  for (const auto& [where, signature] : recipe.generated) {
    const Place place = TRY(locate_pattern(where, node, locator));
    wanted.generated[place.path] = {.place = place, .signature = signature};
    // The product may have used any of the runtime's bin dirs.
    for (const Place& dir : node.dirs.searched) {
      if (place.path.parent() != node.dirs.bin.path) break;
      wanted.generated[dir.path / place.path.name()] = {.place = dir / place.path.name(),
                                                        .signature = signature};
    }
  }
  for (const SocketRule& rule : recipe.sockets) {
    const Place place = TRY(locate_pattern(rule.where, node, locator));
    wanted.sockets[place.path] = {.place = place};
  }
  return {};
}

}  // namespace

Result<Wanted> locate(const Payload& payload, const Node& node, const Ledger& ledger) {
  Locator locator{node, ledger};
  Wanted wanted{.renames = payload.recipe.renames,
                .chain = payload.recipe.chain,
                .network = payload.recipe.node_claims()};
  auto located = locate_files(payload, node, locator, wanted);
  if (located) located = locate_patterns(payload.recipe, node, locator, wanted);
  if (located) return wanted;
  if (located.error().code == Errc::BadInput) return recipe_error(payload.recipe.origin, located.error());
  return Failure{located.error()};
}

}  // namespace hosthook
