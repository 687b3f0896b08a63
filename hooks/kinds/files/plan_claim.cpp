// Taking paths: rules 4 and 5, on the way in.

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "kinds/files/plan.hpp"
#include "kinds/generated/plan.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

Failure in_the_way(const Place& wanted, const HostPath& obstacle, FileType kind) {
  return fail(Errc::Obstructed, "cannot place " + wanted.given.str() + "; nothing was changed",
              fmt::format("{} is {}", obstacle.str(), describe(kind)),
              kind == FileType::Symlink ? "hosthook does not follow a symlink inside a directory that it "
                                          "manages; remove the symlink, then run again"
                                        : "move it away, then run again");
}

/// Makes sure that a directory will be there.
Result<> need_directory(Draft& draft, const Place& dir, unsigned mode, const Place& wanted) {
  const Seen& seen = draft.view.at(dir.path);
  if (seen.blocked()) return Failure{*seen.obstacle};
  if (seen.present() && !seen.is(FileType::Directory))
    return in_the_way(wanted, dir.path, seen.file.content.kind);
  if (seen.absent() &&
      draft.new_directories.emplace(dir.path, MakeDirectory{.place = dir, .mode = mode}).second) {
    draft.say(Verdict::Created, dir, "directory");
  }
  return {};
}

void record_file(Draft& draft, const WantedPath& want, const Shared<Original>& original, bool already_there) {
  const HostPath& path = want.place.path;
  FileEntry entry{.place = want.place,
                  .placed = want.image->content,
                  .original = original,
                  .plugin = path.parent() == draft.survey->dirs.bin.path,
                  .kubeconfig = want.kubeconfig,
                  .if_absent = want.if_absent};
  const auto old = draft.mine_ahead().files.find(path);
  const bool recorded = old != draft.mine_ahead().files.end();
  if (recorded && already_there) entry.placed_by = old->second.placed_by;
  draft.mine_after().files[path] = entry;
  if (recorded) {
    entry.earlier = old->second.versions();
    entry.rewritten = old->second.rewritten;
    std::erase(entry.earlier, entry.placed);
  }
  draft.mine_ahead().files[path] = std::move(entry);
  for (Ledger* ledger : {&draft.ahead, &draft.after}) {
    for (auto& [name, manifest] : *ledger) {
      if (const auto shared = manifest.files.find(path); shared != manifest.files.end()) {
        shared->second.original = original;
      }
    }
  }
}

/// Takes one file or symlink.
class FileClaim {
 public:
  FileClaim(Draft& draft, const WantedPath& want)
      : draft_{&draft},
        want_{&want},
        seen_{&draft.view.at(want.place.path)},
        standing_{draft.standing(want.place.path)} {
    for (const Claim& claim : draft.claims(want.place.path)) {
      if (!mine_ && sharer_.empty()) original_ = claim.entry->original;
      if (claim.name == draft.name) mine_ = true;
      if (claim.name != draft.name && sharer_.empty()) sharer_ = claim.name;
    }
  }

  /// Sets aside what an earlier installer left at the path, so that it is not given back.
  void retire_earlier_copy() {
    const Place& place = want_->place;
    const std::string reason = "left by an earlier installer of this add-on";
    const bool in_place = seen_->movable() && (!mine_ || standing_ == Standing::Original);
    if (!sharer_.empty() || (original_ && original_->adopted)) return;
    if (in_place) {
      draft_->set_aside(place, draft_->view.image(place), reason, want_->image->content.sha256);
      standing_ = Standing::Ours;
    } else if (!original_ || !draft_->set_aside(place, *original_, reason)) {
      return;
    }
    original_ = std::nullopt;
    draft_->say(Verdict::SetAside, place, reason);
  }

  void take(bool adopt, const std::set<std::string>& our_plugins) {
    const Place& place = want_->place;
    const bool fits = seen_->present() && seen_->file.content == want_->image->content;
    // Given back, a corrupt copy of our file would not work, and an edit of our config would call a plugin
    // that has left.
    if (standing_ == Standing::Foreign && !fits &&
        (is_changed_in_place(*draft_->survey, draft_->view, draft_->ahead, place.path) ||
         (mine_ && calls_any(*draft_, place.path, our_plugins)))) {
      const std::string reason = "an installed file that has been changed since";
      draft_->set_aside(place, draft_->view.image(place), reason, want_->image->content.sha256);
      draft_->say(Verdict::SetAside, place, reason);
      standing_ = Standing::Ours;
    }
    const bool theirs = seen_->present() && standing_ != Standing::Ours;
    if (theirs && fits && !adopt) return leave_alone();

    retire_original();
    if (theirs) original_ = Original{.file = seen_->file};
    // Another installation's record of an original outweighs evidence.
    if (original_ && adopt && (theirs || sharer_.empty()))
      original_ = Original{.file = original_->file, .adopted = true};
    record_file(*draft_, *want_, original_, fits);
    if (!fits) draft_->edit({.place = place, .image = want_->image, .warrant = draft_->warrant_for(place)});
    report(fits, theirs, adopt);
    if (!theirs && original_ && !original_->adopted && !draft_->view.bytes_of(place, original_->file.content))
      draft_->say(Verdict::Missing, place, "the backup of the original is missing or damaged");
  }

 private:
  void leave_alone() {
    const Place& place = want_->place;
    if (sharer_.empty()) retire_original();
    draft_->mine_after().files.erase(place.path);
    draft_->mine_after().found[place.path] = {.place = place, .content = want_->image->content};
    draft_->say(Verdict::Kept, place, "the same file was already there, so uninstall will leave it");
  }

  /// Deals with a recorded original that will not come back.
  void retire_original() {
    if (!original_) return;
    const Place& place = want_->place;
    if (standing_ == Standing::Foreign) {
      const std::string reason =
          "the file that the install had replaced; somebody has since put another in its place";
      if (draft_->set_aside(place, *original_, reason)) draft_->say(Verdict::SetAside, place, reason);
      original_ = std::nullopt;
    } else if (standing_ == Standing::Absent && !draft_->view.bytes_of(place, original_->file.content)) {
      original_ = std::nullopt;  // Its owner deleted it before we had displaced it.
    }
  }

  void report(bool fits, bool theirs, bool adopt) const {
    const Place& place = want_->place;
    const std::string sharing = sharer_.empty() ? "" : "shared with " + sharer_;
    if (fits) {
      draft_->say(theirs ? Verdict::Adopted : Verdict::Unchanged, place,
                  theirs ? "already there with these bytes" : sharing);
    } else if (theirs) {
      draft_->say(Verdict::Displaced, place,
                  adopt ? "the earlier file is adopted; uninstall sets it aside"
                        : "the earlier file is saved; uninstall gives it back");
    } else if (seen_->absent()) {
      draft_->say(Verdict::Created, place, mine_ ? "it was missing" : sharing);
    } else {
      draft_->say(Verdict::Updated, place, sharing);
    }
  }

  Draft* draft_;
  const WantedPath* want_;
  const Seen* seen_;
  Standing standing_;
  Shared<Original> original_;
  bool mine_ = false;
  std::string sharer_;
};

/// We write no config that we could not read back (rule 15).
Result<> check_readable(const WantedPath& config) {
  const auto* text = std::get_if<std::string>(&config.image->source);
  const auto* source = std::get_if<LocalSource>(&config.image->source);
  auto why = text != nullptr ? cni::beyond_our_limits(*text) : std::nullopt;
  if (source != nullptr && source->stamp.size > limits::kConfigBytes)
    why = fmt::format("it is larger than {} MiB, so hosthook could not read it",
                      limits::kConfigBytes / limits::kMiB);
  if (!why) return {};
  return fail(Errc::BadInput, "cannot place " + config.place.given.str() + "; nothing was changed", *why,
              "make that config smaller or simpler");
}

Result<> claim_path(BareDraft& draft, const WantedPath& want, const std::set<std::string>& our_plugins,
                    bool earlier_copy) {
  const HostPath& path = want.place.path;
  const Seen& seen = draft.view.at(path);
  const Content& content = want.image->content;
  const bool directory = content.kind == FileType::Directory;
  const bool fits = directory ? seen.is(FileType::Directory) : seen.present() && seen.file.content == content;
  if (const auto why = draft.survey->missing_mount(want.place.base)) {
    if (!want.optional)
      return fail(Errc::Obstructed, "cannot place " + want.place.given.str() + "; nothing was changed", *why);
    draft.say(Verdict::Unknown, want.place, "optional, and " + *why);
    return {};
  }
  if (!directory && give_way_to_what_is_there(draft, want)) return {};
  if (seen.read_only && !fits) {
    if (!want.optional)
      return os_error(EROFS, "cannot place " + want.place.given.str() + "; nothing was changed");
    draft.say(Verdict::Skipped, want.place, "optional, and that place is read-only");
    return {};
  }
  if (draft.survey->is_config(path)) TRY(check_readable(want));
  if (!seen.blocked() && !(earlier_copy && seen.present()) && wait_for_prerequisite(draft, want)) return {};
  for (const Place& dir : draft.survey->disk.lineage(want.place))
    TRY(need_directory(draft, dir, 0755, want.place));
  claim_lineage(draft, want.place);
  if (directory) {
    TRY(need_directory(draft, want.place, content.mode | 0700U, want.place));
    claim_directory(draft, want.place);
    return {};
  }
  if (seen.blocked()) return Failure{*seen.obstacle};
  if (seen.present() && !seen.movable()) return in_the_way(want.place, path, seen.file.content.kind);
  FileClaim claim{draft, want};
  if (earlier_copy && !draft.adopting) claim.retire_earlier_copy();
  claim.take(draft.adopting, our_plugins);
  return {};
}

/// Upkeep places what is missing or awaited, and follows a source or token where our last version still
/// shows.
bool needs_upkeep(Draft& draft, const WantedPath& want) {
  const HostPath& path = want.place.path;
  const Manifest& mine = draft.mine_ahead();
  const Content& content = want.image->content;
  if (draft.standing(path) == Standing::Absent || mine.waiting_files.contains(path)) return true;
  if (const auto entry = mine.files.find(path); entry != mine.files.end()) {
    const bool outdated =
        want.kubeconfig || entry->second.placed != content || !entry->second.earlier.empty();
    return outdated && draft.standing(path) == Standing::Ours &&
           draft.claims(path).front().name == draft.name;
  }
  const auto found = mine.found.find(path);
  if (found == mine.found.end()) return true;
  if (want.if_absent) return false;
  return want.kubeconfig ||
         (found->second.content != content && found->second.content == draft.view.at(path).file.content);
}

std::set<std::string> plugins_of(Draft& draft, const Wanted& wanted) {
  std::set<std::string> plugins;
  for (const auto& [path, entry] : draft.mine_ahead().files) {
    if (entry.plugin) plugins.insert(path.name());
  }
  for (const auto& [path, want] : wanted.paths) {
    if (path.parent() == draft.survey->dirs.bin.path && draft.view.at(path).absent())
      plugins.insert(path.name());
  }
  return plugins;
}

}  // namespace

bool calls_any(const Draft& draft, const HostPath& path, const std::set<std::string>& plugins) {
  const auto* text = draft.view.text(path);
  if (!is_config_or_part(draft, path) || !draft.view.at(path).movable() || text == nullptr || !*text)
    return false;
  return std::ranges::any_of(cni::needs_of(**text).plugins,
                             [&](const auto& name) { return plugins.contains(name); });
}

// An edit in place keeps a file's birth time. A file that somebody put in the place of ours is younger.
bool is_changed_in_place(const Survey& survey, const View& view, const Ledger& ledger, const HostPath& path) {
  const Seen& seen = view.at(path);
  const FileState& file = seen.file;
  const std::vector<Claim> claims = claims_on(ledger, path);
  if (!seen.is(FileType::File) || claims.empty()) return false;
  if (const auto& original = claims.front().entry->original; original && original->file.birth.is(file.birth))
    return false;
  // Chaining has written it anew, so its birth time says nothing.
  if (file.content != survey.disk.at(path).file.content) return false;
  return std::ranges::any_of(claims, [&](const Claim& claim) {
    const auto manifest = survey.stored.written.find(claim.name);
    if (manifest == survey.stored.written.end()) return false;
    return seen.stamp.size == 0 || file.birth.time <= claim.entry->placed_by.value_or(manifest->second);
  });
}

std::vector<Place> FilesKind::places_to_write(const Wishes& wishes, const Place& /*net_dir*/) {
  std::vector<Place> places;
  for (const auto& [path, want] : wishes.paths) places.push_back(want.place);
  return places;
}

bool FilesKind::overlaps(const Wishes& wishes, const Record& record) {
  return std::ranges::any_of(record.files, [&](const auto& file) {
    const auto want = wishes.paths.find(file.first);
    return want != wishes.paths.end() && !want->second.if_absent;
  });
}

Result<> FilesKind::claim(BareDraft& draft, const Wanted& wanted) {
  const std::set<std::string> our_plugins = plugins_of(draft, wanted);
  claim_generated_files(draft, wanted);
  const std::set<HostPath> earlier_copies = find_earlier_copies(draft, wanted);
  for (const auto& [path, want] : wanted.paths) {
    if (draft.goal == Goal::Upkeep && !needs_upkeep(draft, want)) continue;
    draft.mine_after().found.erase(path);
    draft.mine_after().waiting_files.erase(path);
    TRY(claim_path(draft, want, our_plugins, earlier_copies.contains(path)));
  }
  return {};
}

}  // namespace hosthook
