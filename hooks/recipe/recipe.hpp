#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/chain_entry.hpp"
#include "base/network_claim.hpp"
#include "base/path.hpp"
#include "base/signature.hpp"
#include "recipe/variables.hpp"

namespace hosthook {

struct FileRule {
  enum class Source : std::uint8_t { From, Content, Symlink, Kubeconfig };

  RecipePath where;
  Source source = Source::Content;
  std::string value;  ///< The source's path, the text, or the symlink's target.
  std::optional<unsigned> mode;
  bool optional = false;
};

struct GeneratedRule {
  RecipePath where;  ///< May hold `*`.
  Signature signature;
};

struct SocketRule {
  RecipePath where;  ///< May hold `*`.
};

struct NetworkRule {
  int line = 0;
  NetworkClaim claim;
};

/// What keeps writing the product's files.
struct WriterNames {
  std::vector<std::string> daemon_sets;
  std::vector<std::string> processes;

  /// The first of `processes` that is one of these programs.
  [[nodiscard]] std::optional<std::string> running_among(const std::set<std::string>& programs) const;
};

/// What one product puts on a node, with its variables filled in. Nothing here has met the disk yet.
struct Recipe {
  std::string origin;  ///< The file that it came from, for relative sources and for errors.
  std::string name;
  std::vector<FileRule> files;
  std::vector<ChainEntry> chain;
  std::vector<GeneratedRule> generated;
  std::vector<SocketRule> sockets;
  std::vector<Rename> renames;
  std::vector<NetworkRule> network;
  WriterNames writers;

  /// The claims that the node itself can act on, which is all but the Node object's conditions.
  [[nodiscard]] std::vector<NetworkClaim> node_claims() const;
};

/// Every error is `Errc::BadInput` and names its line.
[[nodiscard]] Result<Recipe> parse_recipe(const std::string& text, const std::string& origin,
                                          const Variables& variables);

/// Words an error that has only a cause as one about the recipe from `origin`.
[[nodiscard]] Failure recipe_error(const std::string& origin, Error error);

}  // namespace hosthook
