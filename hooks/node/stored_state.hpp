#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "manifest/set_aside.hpp"
#include "node/node.hpp"

namespace hosthook {

/// What is in `STATE`.
struct StoredState {
  Ledger ledger;
  std::map<std::string, Timestamp> written;  ///< When each manifest was last written.
  std::vector<SetAside> set_aside;
  std::map<std::string, Error> unreadable_set_aside;  ///< By id.
  std::set<std::string> backups;                      ///< By name, which should be their hash.
  /// What a killed run left that nothing depends on: temp files, and set-aside folders with no record.
  std::vector<Place> litter;
  std::vector<Place> litter_folders;
  std::vector<Place> folders;  ///< Those that exist.
  bool read_only = false;
  /// This may be a container that has only some of the host's directories, since `STATE` is mounted in.
  bool narrow_mounts = false;
  /// By manifest and base: why this process may be looking at another directory than the recorded one.
  std::map<std::string, std::map<HostPath, std::string>> doubts;
  /// The bases whose disk is not mounted, each with the words for that. Nothing may be placed in them.
  std::map<HostPath, std::string> unmounted;
  /// The manifests that have followed a rename or a copy since they were read, and so differ from their
  /// files.
  std::set<std::string> outdated;
};

/// One damaged or newer manifest fails the whole load, since any of them may share the path at hand (rule
/// 10). Nothing depends on a set-aside record but its own restore.
[[nodiscard]] Result<StoredState> load_stored_state(const Node& node);

}  // namespace hosthook
