#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/chain_entry.hpp"
#include "base/file_state.hpp"
#include "base/network_claim.hpp"
#include "base/path.hpp"
#include "base/signature.hpp"
#include "manifest/packages.hpp"

namespace hosthook {

/// What was at a path before any installation took it. Its bytes are in `STATE/backups/SHA256`.
struct Original {
  FileState file;
  bool adopted = false;  ///< The product's own after all, so it is set aside instead of given back.
  friend bool operator==(const Original&, const Original&) = default;
};

struct FileEntry {
  Place place;
  Content placed;
  std::vector<Content> earlier;      ///< Ours too, until the upgrade that replaces them finishes (rule 1).
  std::optional<Original> original;  ///< Every manifest that shares the path has the same one.
  bool plugin = false;               ///< Directly in the bin dir, so a config may call it.
  bool kubeconfig = false;  ///< Its token changes by design, so its signature proves it too (rule 4).
  bool generated = false;   ///< A match of a pattern, recorded here since it is held.
  bool held = false;        ///< No longer wanted, but it could not go yet.

  /// `placed`, then `earlier`.
  [[nodiscard]] std::vector<Content> versions() const;
  [[nodiscard]] bool is_ours(const Content& seen) const;
  friend bool operator==(const FileEntry&, const FileEntry&) = default;
};

/// A file that the recipe wants and that was already there. It is not ours, but `status` checks it.
struct FoundEntry {
  Place place;
  Content content;
  friend bool operator==(const FoundEntry&, const FoundEntry&) = default;
};

struct DirectoryEntry {
  Place place;
  bool adopted = false;
  friend bool operator==(const DirectoryEntry&, const DirectoryEntry&) = default;
};

/// A pattern for files that the product writes itself.
struct GeneratedEntry {
  Place place;
  Signature signature;
  std::map<HostPath, Content> predating;  ///< Matches, and directories on the way, older than this entry.
  bool adopted = false;                   ///< The predating matches are the product's too.
  friend bool operator==(const GeneratedEntry&, const GeneratedEntry&) = default;
};

/// A pattern for sockets, which go on uninstall if they are dead.
struct SocketEntry {
  Place place;
  friend bool operator==(const SocketEntry&, const SocketEntry&) = default;
};

/// A config as it is without anybody's chain entries. The edit is exactly reversible, so no copy is kept.
struct Unchained {
  std::string sha256;
  std::optional<Times> times;
  friend bool operator==(const Unchained&, const Unchained&) = default;
};

/// A config that we added entries to.
struct ChainedConfig {
  Place place;
  std::string converted_from;        ///< The name of the single-plugin config that this list was made of.
  std::vector<ChainEntry> entries;   ///< During an upgrade, both the old and the new values.
  std::vector<Unchained> unchained;  ///< Likewise.
  bool adopted = false;
  friend bool operator==(const ChainedConfig&, const ChainedConfig&) = default;
};

/// Who installed last, so that a cleanup that runs late can tell a newer installation (rule 9).
struct Writer {
  std::string id;     ///< In a cluster, the pod's `NAMESPACE/UID`. Empty if none was given.
  std::string since;  ///< When it first installed.
  /// What comes before a `/` in the id. Writers of different scopes are different products.
  [[nodiscard]] std::string scope() const { return id.substr(0, id.find('/') + 1); }
  friend bool operator==(const Writer&, const Writer&) = default;
};

enum class Phase : std::uint8_t { Installing, Installed, Uninstalling };

/// The manifest lists what one installation put on this node. Uninstall removes nothing else.
///
/// An entry is durable before its file exists (rule 1), so a crash can leave an entry without a file,
/// which is harmless, but never a file without an entry, which is a leak. Maps are keyed by resolved path.
///
/// Callers hold the state lock. Storage that ignores fsync voids this.
struct Manifest {
  std::string name;
  Phase phase = Phase::Installed;
  std::uint64_t serial = 0;  ///< Where installations share a path, the highest one's bytes show (rule 5).
  std::string updated;
  Writer writer;
  std::optional<Package> package;  ///< If a package's script installed last.
  std::optional<Pins> pins;        ///< If `pin` made it. It then has no other entries.
  Place bin_dir;
  Place net_dir;
  std::map<HostPath, std::string> bases;  ///< `Dir::identity` of each base that has one.
  std::map<HostPath, FileEntry> files;
  std::map<HostPath, FoundEntry> found;
  std::map<HostPath, DirectoryEntry> directories;
  std::map<HostPath, GeneratedEntry> generated;
  std::map<HostPath, SocketEntry> sockets;
  std::vector<Rename> renames;    ///< To undo on uninstall.
  std::vector<ChainEntry> chain;  ///< What the recipe wants in the primary config.
  std::map<HostPath, ChainedConfig> chained;
  std::vector<NetworkClaim> network;

  /// True if nothing on the node is ours.
  [[nodiscard]] bool owns_nothing() const;
  /// The place of every entry.
  [[nodiscard]] std::vector<Place> places() const;
  /// The bases of those, each as it was given and resolved.
  [[nodiscard]] std::set<Place> base_places() const;
  /// Follows a base directory that now has another path.
  void move_base(const HostPath& from, const HostPath& to);
  friend bool operator==(const Manifest&, const Manifest&) = default;
};

/// Every manifest on the node, by name.
using Ledger = std::map<std::string, Manifest>;

/// True while a package's script may need the copy of our binary in `STATE`.
[[nodiscard]] bool has_packages(const Ledger& ledger);

inline constexpr int kManifestFormat = 1;

[[nodiscard]] std::string_view to_string(Phase phase);
[[nodiscard]] std::string serialize(const Manifest& manifest);
/// Refuses anything damaged or newer (rule 10). An error has no `what`.
[[nodiscard]] Result<Manifest> parse_manifest(std::string_view text);

}  // namespace hosthook
