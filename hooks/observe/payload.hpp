#pragma once

#include <string>
#include <vector>

#include "base/image.hpp"
#include "node/node.hpp"
#include "recipe/recipe.hpp"

namespace hosthook {

/// A recipe with its sources listed and hashed.
struct Payload {
  struct Item {
    std::vector<std::string> names;  ///< Below the rule's path.
    Shared<Image> image;
    bool unlisted = false;  ///< Its source is missing, which will do for adopting one file.
  };
  Recipe recipe;
  std::vector<std::vector<Item>> items;  ///< For each of the recipe's files.
  std::string hash;  ///< Of the recipe and its sources, but for the tokens of kubeconfigs.
  std::string text;  ///< The recipe's.
};

/// Begins the origin of a recipe that is the value of an environment variable.
inline constexpr std::string_view kFromEnvironment = "env:";

/// The text of a built-in recipe, a file, or for `env:NAME` an environment variable, which may in turn name a
/// built-in one.
[[nodiscard]] Result<std::string> read_recipe(const std::string& source);

/// True in a container that has only some of the host's directories. A host may also have `STATE` on a disk
/// of its own, but it has an `/etc/passwd` or a `/proc` too.
[[nodiscard]] bool has_narrow_mounts(const Node& node);

[[nodiscard]] Variables variables_of(const NodeDirs& dirs);

/// Reads a recipe and its sources. With `paths_only`, for adoption, sources are listed where they exist and
/// none is read. In a container, a built-in recipe leaves the paths that are not mounted.
[[nodiscard]] Result<Payload> load_payload(const std::string& recipe_path, const Node& node, bool paths_only);

/// The same from a recipe's text, and with nothing read of the host.
[[nodiscard]] Result<Payload> make_payload(const std::string& text, const std::string& origin,
                                           const NodeDirs& dirs, bool paths_only);

/// The same from a recipe that has been parsed already.
[[nodiscard]] Result<Payload> payload_of(Recipe recipe);

struct Renewal {
  std::vector<std::string> problems;  ///< Why a source or the token could not be taken.
  bool unsettled = false;             ///< A source may still be being written, so look again soon.
};

/// Takes the sources and the service account's token as they are now. What cannot be used stays as it was.
[[nodiscard]] Renewal renew(Payload& payload, const NodeDirs& dirs);

}  // namespace hosthook
