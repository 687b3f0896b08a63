#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/plan.hpp"
#include "lifecycle/wanted.hpp"
#include "net/network.hpp"
#include "node/caches.hpp"
#include "node/pods.hpp"
#include "node/snapshot.hpp"
#include "node/sockets.hpp"
#include "node/stored_state.hpp"
#include "pkgdb/database.hpp"

namespace hosthook {

/// A product that may still need the network state that it claims.
struct NetworkUser {
  std::vector<NetworkClaim> claims;
  std::set<std::string> plugins;       ///< A config that calls one of these needs it.
  std::optional<std::string> running;  ///< Its program that runs here now.
};

/// Everything that a planner may know. Planners are pure functions of it.
struct Survey {
  NodeDirs dirs;
  StoredState stored;
  Snapshot disk;
  std::vector<CachedConfig> caches;
  std::map<HostPath, SeenSocket> sockets;
  std::set<std::string> rename_suffixes;  ///< What known products add to the names of other configs.
  std::map<HostPath, Place> net_dirs;     ///< Whose configs are in `disk`.
  /// Where each recorded base, as given, leads now.
  std::map<HostPath, HostPath> leads_to;
  std::map<std::string, Result<pkgdb::Database>> packages;  ///< For each manifest that has pins.
  // Only a command that acts on these looks at them.
  std::optional<net::Network> network;                    ///< Empty if it is out of sight.
  std::optional<std::vector<NetworkUser>> network_users;  ///< Empty if nothing may hold it.
  std::vector<NetworkedPod> pods;
  std::string temp_prefix;
  std::string now;
  std::string set_aside_id;  ///< If the user chose one.

  /// A stored copy of these bytes in `folder`, if it is there and whole. A config comes as text.
  [[nodiscard]] std::optional<Source> stored_copy(const Place& folder, const Content& content) const;

  /// True for a path that a runtime would read as a config.
  [[nodiscard]] bool is_config(const HostPath& path) const;

  /// Why a path of this installation cannot be judged from here, if so.
  [[nodiscard]] std::optional<std::string> doubt(const std::string& name, const Place& place) const;

  [[nodiscard]] std::optional<std::string> doubt_about_base(const std::string& name,
                                                            const HostPath& base) const;

  /// The temp files that a killed run left in the directories that were looked at.
  [[nodiscard]] std::vector<Place> temp_files() const;
};

/// Observes what the named installations own, and what `wanted` would add.
[[nodiscard]] Result<Survey> survey(const Node& node, StoredState stored,
                                    const std::vector<std::string>& names, const Wanted& wanted);

/// Observes a set-aside record's copies, and the places that they came from.
[[nodiscard]] Result<Survey> survey(const Node& node, StoredState stored, const SetAside& record);

}  // namespace hosthook
