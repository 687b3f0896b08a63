#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kinds/kinds.hpp"
#include "node/caches.hpp"
#include "node/pods.hpp"
#include "node/snapshot.hpp"
#include "node/stored_state.hpp"

namespace hosthook {

/// What an installation should consist of on this node. An uninstall wants nothing.
struct Wanted : Kinds::Wishes {
  std::vector<std::string> leaves;
};

/// A base of one installation that seems to have been copied to where the node looks now, as a snap's refresh
/// does.
struct CopiedBase {
  std::string name;
  Place from;
  Place to;

  /// Where the copy of a place is. Empty if the place is in another base.
  [[nodiscard]] std::optional<Place> copy_of(const Place& place) const;
};

/// Everything that a planner may know. Planners are pure functions of it.
struct Survey : Kinds::Observed {
  NodeDirs dirs;
  StoredState stored;
  Snapshot disk;
  std::vector<CopiedBase> copies;  ///< Of any installation. Each entry in them is observed, at both places.
  std::vector<CachedConfig> caches;
  std::map<HostPath, Place> net_dirs;     ///< Whose configs are in `disk`.
  std::map<HostPath, HostPath> leads_to;  ///< Where each recorded base, as given, leads now.
  std::vector<NetworkedPod> pods;         ///< Only an uninstall looks at them.
  bool watched = false;  ///< An `install --watch` of the installation is running. Only an uninstall asks.
  std::string temp_prefix;
  std::string now;
  Timestamp clock;           ///< The same moment, as files are dated.
  std::string set_aside_id;  ///< If the user chose one.

  /// A stored copy of these bytes in `folder`, if it is there and whole. A config comes as text.
  [[nodiscard]] std::optional<Source> stored_copy(const Place& folder, const Content& content) const;

  /// True for a path that a runtime would read as a config.
  [[nodiscard]] bool is_config(const HostPath& path) const;

  /// Why a path of this installation cannot be judged from here, if so.
  [[nodiscard]] std::optional<std::string> doubt(const std::string& name, const Place& place) const;

  [[nodiscard]] std::optional<std::string> doubt_about_base(const std::string& name,
                                                            const HostPath& base) const;

  /// Says so if this is a container that does not mount the base.
  [[nodiscard]] std::optional<std::string> missing_mount(const HostPath& base) const;

  /// Says so if the path is in a recorded base whose disk is not mounted.
  [[nodiscard]] std::optional<std::string> missing_disk(const HostPath& path) const;

  /// What a record should say of the disk that a base is on. Empty if it has none of its own, or may have
  /// none.
  [[nodiscard]] std::optional<HostPath> disk_of(const HostPath& base) const;

  /// The net dir that an installation recorded, and then each copy of it that the node has come to use.
  [[nodiscard]] std::vector<Place> net_dirs_of(const Manifest& manifest) const;

  /// The temp files that a killed run left in the directories that were looked at.
  [[nodiscard]] std::vector<Place> temp_files() const;
};

}  // namespace hosthook
