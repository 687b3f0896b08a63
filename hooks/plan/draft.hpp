#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "plan/claims.hpp"
#include "plan/forecast.hpp"

namespace hosthook {

struct PendingAside {
  AsideItem item;
  Source source;
};

/// The end state of one run, as the kinds build it up: the node's, the manifests', and the copies to store
/// first. It says nothing of order; `schedule` derives that.
///
/// A draft is in one of two phases, each of which is a type below.
class Draft : public Forecast {
 public:
  std::string name;  ///< Of the installation. Empty for a repair or a restore, which has no manifest.
  Goal goal;
  bool adopting = false;  ///< What an earlier installer left at the wanted paths is the product's own.

  /// The manifests to write before the node changes. They cover both the old state and the new (rule 1).
  Ledger ahead;
  /// The manifests to write at the end.
  Ledger after;
  /// The manifests to write at the end even if this run changes nothing in them.
  std::set<std::string> to_rewrite;
  std::map<std::string, Source> backups;  ///< By hash.
  std::multimap<HostPath, PendingAside> aside;
  /// Files that no recipe wants any more, and whose fate is not yet decided.
  std::vector<FileEntry> leaving_files;
  std::set<HostPath> of_unknown_age;  ///< Those of them that may not be the product's work.
  std::vector<Line> lines;
  std::vector<std::string> warnings;

  [[nodiscard]] Manifest& mine_ahead() { return ahead.at(name); }
  [[nodiscard]] Manifest& mine_after() { return after.at(name); }
  /// Makes one change to the installation's manifest, both ahead and after.
  void record(const auto& change) {
    change(mine_ahead());
    change(mine_after());
  }
  void say(Verdict verdict, const Place& place, std::string reason = {});

  [[nodiscard]] std::vector<Claim> claims(const HostPath& path) const { return claims_on(ahead, path); }
  [[nodiscard]] Standing standing(const HostPath& path) const { return standing_of(view, ahead, path); }

  /// The warrant to overwrite or remove what is at a place (rule 13). It rests on the manifests' entries for
  /// that path, and on `unrecorded` if that is given. What they do not prove to be ours, or the product's, is
  /// copied into `STATE` first.
  [[nodiscard]] Warrant warrant_for(const Place& place, const FileEntry* unrecorded = nullptr);

  /// `replaced_by` is the hash of what we leave in its place, if `restore` may overwrite that.
  Warrant set_aside(const Place& place, const Image& image, const std::string& reason,
                    std::string replaced_by = {});
  /// False if its bytes are nowhere to be had.
  bool set_aside(const Place& place, const Original& original, const std::string& reason);

 protected:
  /// With `hide_entries`, the view leaves out the recorded chain entries.
  Draft(const Survey& seen, std::string installation, Goal purpose, Ledger ledger, bool hide_entries);

 private:
  void add_aside(const AsideItem& item, const Source& source);
  /// Backs up what is at a place, if an original or another installation will need it. Tells whether so.
  bool back_up_if_needed(const Place& place);
  [[nodiscard]] std::optional<Warrant> warrant_from(const FileEntry& entry, const Content& content) const;
};

/// The first phase. Its view has no chain entries, so files are planned as if nobody had chained them. What
/// becomes of each config is decided in this phase, and the chain kind then plans to put the entries back.
class BareDraft : public Draft {
 public:
  /// Whether this run lets go of an entry that is not wanted at its place. Upkeep does so only where `wanted`
  /// has the entry at another place, since its base has moved (rule 14).
  [[nodiscard]] bool lets_go_of(const Place& place, const auto& wanted) const {
    const auto has_moved = [&](const auto& item) { return item.second.place.given == place.given; };
    return goal != Goal::Upkeep || std::ranges::any_of(wanted, has_moved);
  }

  /// `mine` takes the place of the stored manifest of that name, if there is one.
  BareDraft(const Survey& seen, const Manifest& mine, Goal purpose);
};

/// The second phase. Its view is the disk as it is, and every config's end state is known, so it can tell
/// which plugins will still be called. Only this phase can be scheduled.
class FinalDraft : public Draft {
 public:
  explicit FinalDraft(BareDraft&& bare);
  /// For a repair or a restore.
  explicit FinalDraft(const Survey& seen) : Draft{seen, "", Goal::Other, seen.stored.ledger, false} {}

  Plan before_record;  ///< Before any manifest is written.
  Plan before_files;   ///< Once the manifests cover the run, and before any file changes.
  Plan after_files;    ///< Once the files have changed, and before the manifests say so.
  Plan after_record;   ///< Once they do.
};

}  // namespace hosthook
