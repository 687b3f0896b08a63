#pragma once

#include <string>
#include <vector>

#include "node/observer.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// What a survey is for, which decides how much it has to read.
struct Focus {
  Goal goal = Goal::Other;
  std::vector<std::string> names;  ///< The installations whose things are observed.
  bool from_package = false;       ///< A package's script is running.
  bool after_pods = false;         ///< Every pod goes first, so none needs the network.
  bool spare_network = false;      ///< Leave the network out of sight, even where it could be seen.
};

/// Observes what the installations in focus own, and what `wanted` would add.
[[nodiscard]] Result<Survey> survey(const Node& node, StoredState stored, const Focus& focus,
                                    const Wanted& wanted);

/// Observes a set-aside record's copies, and the places that they came from.
[[nodiscard]] Result<Survey> survey(const Node& node, StoredState stored, const SetAside& record);

/// A survey in the making, to which each kind adds what its plans depend on.
///
/// Every survey has the net dirs and bin dirs, and the file or directory at the place of each entry in focus.
class Surveyor {
 public:
  Surveyor(const Node& host, StoredState stored, Focus purpose, const Wanted& wishes);

  const Node* node;
  Focus focus;
  const Wanted* wanted;
  Observer observer;
  Survey survey;
  std::vector<const Manifest*> manifests;  ///< Those in focus.

  void add_net_dir(const Place& dir);
  /// Also lists the directories on the way, which shows whether they will be empty, and the temp files of a
  /// killed run.
  void see_with_directories(const std::vector<Place>& places);
  /// Reads what a config will say once it is written with this content, if that is a symlink or is in
  /// `folder`.
  void read_stored_config(const HostPath& config, const Place& folder, const Content& content);
  void read_link_target(const HostPath& config, const Content& content);

  [[nodiscard]] Result<Survey> finish() &&;

 private:
  void add_directories_of(const Manifest& manifest);
  void see_both(const CopiedBase& copy);
};

}  // namespace hosthook
