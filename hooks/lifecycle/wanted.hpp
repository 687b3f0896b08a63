#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/plan.hpp"
#include "manifest/manifest.hpp"
#include "node/node.hpp"
#include "recipe/recipe.hpp"

namespace hosthook {

/// A recipe with its sources listed and hashed.
struct Payload {
  struct Item {
    std::vector<std::string> names;  ///< Below the rule's path.
    Image image;
  };
  Recipe recipe;
  std::vector<std::vector<Item>> items;  ///< For each of the recipe's files.
};

/// Reads a recipe and its sources, and nothing of the host. With `paths_only`, for adoption, sources are
/// listed where they exist and none is read.
[[nodiscard]] Result<Payload> load_payload(const std::string& recipe_path, const NodeDirs& dirs,
                                           bool paths_only);

struct WantedPath {
  Place place;
  Image image;  ///< Of a file, a symlink or a directory.
  bool optional = false;
};

struct WantedPattern {
  Place place;
  std::string plugin;
};

/// What an installation should consist of, by resolved path. An uninstall wants nothing.
struct Wanted {
  std::map<HostPath, WantedPath> paths;
  std::map<HostPath, WantedPattern> generated;
  std::vector<ChainEntry> chain;
};

/// Finds each path's base on this node (rule 8). A directory that an installation made is never one.
[[nodiscard]] Result<Wanted> locate(const Payload& payload, const Node& node, const Ledger& ledger);

}  // namespace hosthook
