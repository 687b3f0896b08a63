#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/root.hpp"
#include "node/snapshot.hpp"

namespace hosthook {

/// Fills a snapshot. It only reads, and what it cannot read it records as such.
class Observer {
 public:
  explicit Observer(const Root& root) : root_{&root} {}

  /// Hashes the files at these places, and looks at the directories that lead to them.
  void see(const std::vector<Place>& places);
  const Result<std::vector<std::string>>& list(const Place& dir);
  void read_text(const HostPath& path);

  /// Every config in a net dir, and those in the directories that a config list draws plugins from.
  void see_net_dir(const Place& dir);
  void read_every_file(const Place& dir);
  void see_bin_dir(const Place& dir);
  /// Everything that matches a pattern; with `texts`, also what those files say.
  void see_matches(const Place& pattern, bool texts);

  /// The same paths, without hashing them.
  [[nodiscard]] Result<Matches> find(const Place& pattern);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  /// Fails with `Errc::Changed` if a config changed while it was being read.
  [[nodiscard]] Result<Snapshot> finish() &&;

 private:
  void see_base(const HostPath& base);

  [[nodiscard]] Result<std::vector<Place>> step(const Place& dir, const std::string& name);

  const Root* root_;
  Snapshot snapshot_;
  std::set<HostPath> bin_dirs_;  ///< Those seen so far.
};

}  // namespace hosthook
