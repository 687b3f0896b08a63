#include "kinds/generated/plan_age.hpp"

#include <algorithm>

#include "base/sha256.hpp"

namespace hosthook {
namespace {

/// Empty where the bytes say nothing of which file it is: for an empty file, and for what is no file at all.
std::string bytes_key(const Content& content) {
  static const std::string of_nothing = sha256_of("");
  if (content.kind == FileType::Symlink) return "-> " + content.target;
  return content.sha256 == of_nothing ? "" : content.sha256;
}

bool is_in_place(const View& view, const HostPath& path, const Content& content) {
  const Seen& seen = view.at(path);
  return seen.present() && seen.file.content.same_bytes(content);
}

/// True if an installation has taken the path, and has saved these bytes to give them back.
bool is_displaced(const Ledger& ledger, const HostPath& path, const Content& content) {
  return std::ranges::any_of(claims_on(ledger, path), [&](const Claim& claim) {
    return claim.entry->original && claim.entry->original->file.content.same_bytes(content);
  });
}

Age age_by_birth(const GeneratedEntry& entry, const Birth& birth) {
  if (!birth.known() || !entry.began || entry.began_unseen) return Age::Unknown;
  if (birth.time > entry.began->time || entry.inherited.contains(birth)) return Age::Newer;
  return entry.began->exact ? Age::Older : Age::Unknown;
}

/// True if the record saw no file at all, and yet an older one matches. Its disk was then away unnoticed.
bool missed_older_files(const Survey& survey, const View& view, const GeneratedEntry& entry) {
  const auto matches = survey.disk.matches.find(entry.place.path);
  if (!entry.predating.empty() || !entry.neighbours.empty() || matches == survey.disk.matches.end() ||
      !matches->second)
    return false;
  return std::ranges::any_of(matches->second->paths, [&](const Place& match) {
    const Seen& seen = view.at(match.path);
    return seen.movable() && age_by_birth(entry, seen.file.birth) == Age::Older;
  });
}

/// As in key.old, key~ and key-20260101, or x.conflist.old for x.conf. A name such as key-agent proves
/// nothing.
bool is_backup_suffix(const std::string& suffix) {
  return suffix.starts_with('.') || suffix.starts_with("list") ||
         suffix.find_first_not_of("0123456789-_~.") == std::string::npos;
}

/// A move from another filesystem gives a file a new birth time, and keeps the time of its last change.
bool has_older_contents(const GeneratedEntry& entry, const FileState& file) {
  const auto& times = file.attributes.times;
  return times && entry.began && times->modified < entry.began->time && !entry.inherited.contains(file.birth);
}

Age age_before_rewriting(const GeneratedEntry& entry, const HostPath& path, const FileState& file) {
  if (entry.predating.contains(path)) return Age::Older;
  Age age = age_by_birth(entry, file.birth);
  for (const RewrittenFile& earlier : entry.rewritten) {
    const bool same_bytes = earlier.content.same_bytes(file.content);
    if (same_bytes && earlier.surely_older) return Age::Older;
    if (age == Age::Newer && (same_bytes || earlier.path == path)) age = Age::Unknown;
  }
  const auto has_these_bytes = [&](const auto& older) { return older.second.same_bytes(file.content); };
  return std::ranges::any_of(entry.predating, has_these_bytes) ? Age::Older : age;
}

void remember(GeneratedEntry& entry, const RewrittenFile& file) {
  if (std::ranges::count(entry.rewritten, file) == 0) entry.rewritten.push_back(file);
}

/// The note has to be durable before the file is written, so it goes into the manifests ahead too (rule 1).
void each_pattern(Draft& draft, const auto& change) {
  for (Ledger* ledger : {&draft.ahead, &draft.after}) {
    for (auto& [name, manifest] : *ledger) {
      for (auto& [path, entry] : manifest.generated) change(entry);
    }
  }
}

}  // namespace

AgeTest::AgeTest(const Survey& survey, const View& view, const GeneratedEntry& entry)
    : view_{&view},
      entry_{&entry},
      knows_neighbours_{survey.dirs.is_cni_dir(entry.place.base)},
      missed_older_files_{missed_older_files(survey, view, entry)} {
  // While an older file is in its place, a match with its bytes may be a copy, or the product's own work.
  const auto note_bytes = [&](const HostPath& path, const Content& content, bool surely_older) {
    const std::string bytes = bytes_key(content);
    const bool proves_age = surely_older && !bytes.empty() && !is_in_place(view, path, content);
    if (!surely_older || !bytes.empty()) (proves_age ? older_bytes_ : doubtful_bytes_).insert(bytes);
  };
  for (const auto& [path, content] : entry.predating) note_bytes(path, content, true);
  for (const RewrittenFile& file : entry.rewritten) {
    note_bytes(file.path, file.content, file.surely_older);
    doubtful_paths_.insert(file.path);
  }
  for (const auto& [path, hash] : entry.neighbours) {
    if (view.at(path).file.content.sha256 != hash) doubtful_bytes_.insert(hash);
  }
  find_lost_files(survey);
}

void AgeTest::find_lost_files(const Survey& survey) {
  std::vector<std::pair<HostPath, Content>> changed_matches;
  for (const auto& [path, content] : entry_->predating) {
    const bool is_file = content.kind == FileType::File || content.kind == FileType::Symlink;
    if (is_file && !is_in_place(*view_, path, content) && !is_displaced(survey.stored.ledger, path, content))
      changed_matches.emplace_back(path, content);
  }
  std::vector<RewrittenFile> missing_others = entry_->rewritten;
  for (const auto& [path, hash] : entry_->neighbours)
    missing_others.push_back({.path = path, .content = {.sha256 = hash}});
  std::erase_if(missing_others, [&](const RewrittenFile& file) { return !view_->at(file.path).absent(); });
  an_older_match_has_changed_ = !changed_matches.empty();
  if (changed_matches.empty() && missing_others.empty()) return;

  std::set<std::string> somewhere;
  std::set<std::string> in_older_files;  // Those that were only renamed, as against copied.
  for (const auto& [path, real] : survey.disk.paths) {
    const Seen& seen = view_->at(path);
    if (!seen.movable()) continue;
    somewhere.insert(bytes_key(seen.file.content));
    if (age_by_birth(*entry_, seen.file.birth) == Age::Older)
      in_older_files.insert(bytes_key(seen.file.content));
  }
  for (const auto& [path, content] : changed_matches) {
    if (!in_older_files.contains(bytes_key(content))) lost_.insert(path);
  }
  for (const RewrittenFile& file : missing_others) {
    if (!somewhere.contains(bytes_key(file.content))) lost_from_.insert(file.path.parent());
  }
}

bool AgeTest::is_named_after_a_lost_file(const HostPath& match) const {
  const std::string name = match.name();
  for (std::size_t size = 1; size < name.size() && !lost_.empty(); ++size) {
    const std::string stem = name.substr(0, size);
    if (is_backup_suffix(name.substr(size)) && is_file_name(stem) && lost_.contains(match.parent() / stem))
      return true;
  }
  return false;
}

Age AgeTest::of(const HostPath& match) const {
  if (entry_->predating.contains(match)) return Age::Older;
  const Seen& seen = view_->at(match);
  if (!seen.movable()) return Age::Newer;  // It has no bytes to lose.
  const std::string bytes = bytes_key(seen.file.content);
  if (older_bytes_.contains(bytes) || is_named_after_a_lost_file(match)) return Age::Older;
  const Age age = age_by_birth(*entry_, seen.file.birth);
  const bool may_be_an_older_file = doubtful_bytes_.contains(bytes) || doubtful_paths_.contains(match) ||
                                    an_older_match_has_changed_ || missed_older_files_ ||
                                    lost_from_.contains(match.parent()) ||
                                    (!knows_neighbours_ && has_older_contents(*entry_, seen.file));
  return age == Age::Newer && may_be_an_older_file ? Age::Unknown : age;
}

void carry_age(Draft& draft, const HostPath& from, const FileState& file, const HostPath& to) {
  carry_age(draft, from, file, to, file.content);
}

void carry_age(Draft& draft, const HostPath& from, const FileState& file, const HostPath& to,
               const Content& content) {
  each_pattern(draft, [&](GeneratedEntry& entry) {
    const Age age = age_before_rewriting(entry, from, file);
    if (age == Age::Newer) return;
    if (age == Age::Older && fits_pattern(entry.place, to)) entry.predating.try_emplace(to, content);
    remember(entry, {.path = to, .content = content, .surely_older = age == Age::Older});
  });
}

void note_restored(Draft& draft, const HostPath& path, const Content& content) {
  each_pattern(draft, [&](GeneratedEntry& entry) {
    if (!fits_pattern(entry.place, path)) return remember(entry, {.path = path, .content = content});
    const auto [slot, added] = entry.predating.try_emplace(path, content);
    if (!added) remember(entry, {.path = path, .content = std::exchange(slot->second, content)});
  });
}

}  // namespace hosthook
