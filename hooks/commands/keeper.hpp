#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "commands/install.hpp"

namespace hosthook {

/// What one round of upkeep came to.
struct UpkeepRound {
  std::vector<Line> lines;
  std::vector<Error> errors;
  Renewal renewal;
  std::string changed;  ///< A path outside `STATE` that it wrote, if any.
};

/// Keeps an installation up for `install --watch`, which decides when. It writes nothing once a newer install
/// or an uninstall has begun (rule 14).
class Keeper {
 public:
  Keeper(RunOptions options, std::string writer, Payload payload);

  /// Follows the sources and the token, and brings the node in line. If that fails as a whole, it goes on
  /// file by file, so that trouble with one does not stop the others.
  [[nodiscard]] UpkeepRound keep_up();

  [[nodiscard]] const Payload& payload() const { return payload_; }
  /// False once the installation has been uninstalled or taken over.
  [[nodiscard]] bool is_ours() const { return ours_; }
  /// Where the files go and where the plugins that they call are, as of the last round.
  [[nodiscard]] const std::set<HostPath>& paths() const { return paths_; }
  /// What files were waiting for when the last round began.
  [[nodiscard]] const std::vector<Prerequisite>& awaited() const { return awaited_; }

 private:
  struct ItemIndex {
    std::size_t rule;
    std::size_t item;
  };

  /// One run under the lock, for the payload or a part of it.
  Result<> run(const Payload& part);
  [[nodiscard]] Result<Planned> plan(const Node& node, StoredState stored, const Payload& part);
  [[nodiscard]] Result<bool> is_our_record(const Node& node, const Ledger& ledger);
  void go_file_by_file();
  /// Halves the items until those that fail stand alone, and returns their names.
  std::set<std::string> keep_up_those_that_can(std::span<const ItemIndex> items);
  [[nodiscard]] Payload part_with(std::span<const ItemIndex> items) const;

  RunOptions options_;
  std::string writer_;
  Payload payload_;
  /// The manifest describes one of these two, since a run that failed may or may not have written it.
  Payload recorded_;
  Payload attempted_;
  std::set<HostPath> paths_;
  std::vector<Prerequisite> awaited_;
  std::set<std::string> waiting_;  ///< The names of the plugins that wait for those.
  UpkeepRound round_;
  bool has_read_state_ = false;  ///< In this round.
  bool ours_ = true;
};

}  // namespace hosthook
