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
    bool unlisted = false;  ///< Its source is missing, which will do for adopting one file.
  };
  Recipe recipe;
  std::vector<std::vector<Item>> items;  ///< For each of the recipe's files.
};

/// The text of a built-in recipe, a file, or for `env:NAME` an environment variable, which may in turn name a
/// built-in one.
[[nodiscard]] Result<std::string> read_recipe(const std::string& source);

[[nodiscard]] Variables variables_of(const NodeDirs& dirs);

/// Reads a recipe and its sources, and nothing of the host. With `paths_only`, for adoption, sources are
/// listed where they exist and none is read.
[[nodiscard]] Result<Payload> load_payload(const std::string& recipe_path, const NodeDirs& dirs,
                                           bool paths_only);

/// The same from a recipe's text.
[[nodiscard]] Result<Payload> make_payload(const std::string& text, const std::string& origin,
                                           const NodeDirs& dirs, bool paths_only);

/// Makes the kubeconfigs anew, with the service account's current token.
[[nodiscard]] Result<> renew_kubeconfigs(Payload& payload);

struct WantedPath {
  Place place;
  Image image;  ///< Of a file, a symlink or a directory.
  bool optional = false;
  bool kubeconfig = false;
};

struct WantedPattern {
  Place place;
  Signature signature;
};

/// What an installation should consist of, by resolved path. An uninstall wants nothing.
struct Wanted {
  std::map<HostPath, WantedPath> paths;
  std::map<HostPath, WantedPattern> generated;
  std::map<HostPath, SocketEntry> sockets;
  std::vector<Rename> renames;
  std::vector<ChainEntry> chain;
  std::vector<NetworkClaim> network;
};

/// Finds each path's base on this node (rule 8). A directory that an installation made is never one.
[[nodiscard]] Result<Wanted> locate(const Payload& payload, const Node& node, const Ledger& ledger);

}  // namespace hosthook
