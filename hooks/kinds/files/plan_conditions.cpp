// Files that are placed only on a condition: `ifAbsent` and `when`.

#include <algorithm>

#include <fmt/format.h>

#include "kinds/files/plan.hpp"

namespace hosthook {
namespace {

/// Another installation whose bytes are at the path.
std::optional<std::string> other_installer(const Draft& draft, const HostPath& path) {
  if (draft.standing(path) != Standing::Ours) return std::nullopt;
  for (const Claim& claim : draft.claims(path)) {
    if (claim.name != draft.name && claim.entry->is_ours(draft.view.at(path).file.content)) return claim.name;
  }
  return std::nullopt;
}

/// Ends our claim on a path that we do not write. An original that we had displaced cannot go back.
void give_up_claim(Draft& draft, const FileEntry& entry) {
  const Place& place = entry.place;
  const std::string reason =
      "the file that the install had replaced; somebody has since put another in its place";
  if (entry.original && draft.standing(place.path) == Standing::Foreign &&
      draft.claims(place.path).size() == 1 && draft.set_aside(place, *entry.original, reason))
    draft.say(Verdict::SetAside, place, reason);
  draft.mine_after().files.erase(place.path);
}

void record_as_found(Draft& draft, const WantedPath& want) {
  const Seen& seen = draft.view.at(want.place.path);
  draft.mine_after().found[want.place.path] = {
      .place = want.place,
      .content = seen.movable() ? seen.file.content : want.image->content,
      .if_absent = true};
}

}  // namespace

bool give_way_to_what_is_there(BareDraft& draft, const WantedPath& want) {
  const HostPath& path = want.place.path;
  const Seen& seen = draft.view.at(path);
  const Standing standing = draft.standing(path);
  if (!want.if_absent || seen.blocked() || standing == Standing::Absent) return false;

  const auto other = other_installer(draft, path);
  const auto mine = draft.mine_ahead().files.find(path);
  if (mine == draft.mine_ahead().files.end()) {
    record_as_found(draft, want);
    draft.say(Verdict::Kept, want.place,
              other ? "installed by " + *other + ", so it stays" : "a file is already there, so it stays");
    return true;
  }
  // Nobody means a file of ours to be empty, so that is damage.
  const bool emptied = standing == Standing::Foreign && seen.is(FileType::File) && seen.stamp.size == 0;
  if (!other && (standing == Standing::Ours || emptied)) return false;

  // Any other claim stays: our version returns when the other installation leaves, and an edit of our config
  // has to leave with its plugin (rule 4).
  if (standing == Standing::Original || (standing == Standing::Foreign && mine->second.plugin)) {
    give_up_claim(draft, mine->second);
    record_as_found(draft, want);
  } else {
    FileEntry& kept = draft.mine_after().files[path] = mine->second;
    kept.if_absent = true;
    kept.held = false;
  }
  draft.say(other ? Verdict::Shared : Verdict::Kept, want.place,
            other ? "the file in place is that of the installation " + *other
                  : "somebody has changed or replaced the installed file");
  return true;
}

bool wait_for_prerequisite(BareDraft& draft, const WantedPath& want) {
  const HostPath& path = want.place.path;
  const auto unmet = draft.survey->unmet.find(path);
  if (unmet == draft.survey->unmet.end()) return false;
  const Seen& seen = draft.view.at(path);
  const Standing standing = draft.standing(path);
  const bool has_appeared = draft.mine_ahead().files.contains(path) &&
                            (standing == Standing::Ours || standing == Standing::Foreign);
  const bool needs_no_placing =
      seen.present() && (seen.is(FileType::Directory) || seen.file.content == want.image->content);
  if (has_appeared || needs_no_placing || (seen.present() && draft.adopting)) return false;

  const WaitingEntry entry{.place = want.place, .when = *want.when};
  draft.mine_after().waiting_files[path] = entry;
  if (const auto lost = draft.mine_after().files.find(path); lost != draft.mine_after().files.end())
    lost->second.held = false;
  draft.say(Verdict::Blocked, want.place, fmt::format("{}; that {}", entry.reason(), unmet->second));
  return true;
}

std::optional<std::string> awaited_successor(const Draft& draft, const FileEntry& entry) {
  const Survey& survey = *draft.survey;
  if (draft.standing(entry.place.path) != Standing::Ours) return std::nullopt;
  for (const auto& [path, waiting] : draft.after.at(draft.name).waiting_files) {
    if (waiting.place.given == entry.place.given ||
        (survey.is_config(path) && survey.is_config(entry.place.path)))
      return fmt::format("it stays until {} has appeared", path.str());
  }
  return std::nullopt;
}

}  // namespace hosthook
