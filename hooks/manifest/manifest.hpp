#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/phase.hpp"
#include "kinds/kinds.hpp"
#include "manifest/packages.hpp"

namespace hosthook {

/// Who installed last, so that a cleanup that runs late can tell a newer installation (rule 9).
struct Writer {
  std::string id;     ///< In a cluster, the pod's `NAMESPACE/UID`. Empty if none was given.
  std::string since;  ///< When it first installed.
  /// What comes before a `/` in the id. Writers of different scopes are different products.
  [[nodiscard]] std::string scope() const { return id.substr(0, id.find('/') + 1); }
  friend bool operator==(const Writer&, const Writer&) = default;
};

/// The manifest lists what one installation put on this node. Uninstall removes nothing else.
///
/// An entry is durable before its file exists (rule 1), so a crash can leave an entry without a file,
/// which is harmless, but never a file without an entry, which is a leak.
/// The entries themselves are in the records of the kinds.
///
/// Callers hold the state lock. Storage that ignores fsync voids this.
struct Manifest : Kinds::Records {
  std::string name;
  /// Other names that mean this installation. `inject` names one after a DaemonSet, and an upgrade that adds
  /// or drops a DaemonSet may change which.
  std::set<std::string> aliases;
  Phase phase = Phase::Installed;
  std::uint64_t serial = 0;  ///< Where installations share a path, the highest one's bytes show (rule 5).
  std::string updated;
  Writer writer;
  std::optional<Package> package;  ///< If a package's script installed last.
  Place bin_dir;
  Place net_dir;
  std::map<HostPath, std::string> bases;  ///< `Dir::identity` of each base that has one.
  std::map<HostPath, HostPath> disks;     ///< `path_on_own_disk` of each base that has one.
  /// A hash of what was installed, by which a watcher tells a newer install. 0.1.0 recorded none.
  std::string payload_hash;
  std::vector<std::string> leaves;  ///< The recipe's, for an uninstall to print.

  /// True if nothing on the node is ours.
  [[nodiscard]] bool owns_nothing() const;
  /// True once an uninstall has left nothing to record.
  [[nodiscard]] bool is_finished() const { return phase == Phase::Uninstalling && owns_nothing(); }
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

/// The name under which a node has an installation that is asked for as `name` or as one of `aliases`. That
/// is `name` itself, unless only another manifest answers to those. With a `writer`, that must be of its
/// scope.
[[nodiscard]] std::string name_on_node(const Ledger& ledger, const std::string& name,
                                       const std::vector<std::string>& aliases = {},
                                       const Writer& writer = {});

/// True while a package's script may need the copy of our binary in `STATE`.
[[nodiscard]] bool has_packages(const Ledger& ledger);

inline constexpr int kManifestFormat = 1;

/// With `updated` in place of the time that it has, if that is given.
[[nodiscard]] std::string serialize(const Manifest& manifest,
                                    const std::optional<std::string>& updated = std::nullopt);
/// Refuses anything damaged or newer (rule 10). An error has no `what`.
[[nodiscard]] Result<Manifest> parse_manifest(std::string_view text);

}  // namespace hosthook
