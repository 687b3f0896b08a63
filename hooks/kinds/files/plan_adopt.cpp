// Ownership by evidence. What is adopted is set aside when it goes, never deleted.

#include "kinds/files/plan.hpp"

namespace hosthook {
namespace {

void adopt_file(Draft& draft, const Place& place) {
  const Seen& seen = draft.view.at(place.path);
  for (const Claim& claim : draft.claims(place.path)) {
    if (claim.name == draft.name) continue;
    // Another installation's record outweighs evidence. If we have one too, releasing it reports the path.
    if (!draft.mine_ahead().files.contains(place.path))
      draft.say(Verdict::Shared, place, "installed by " + claim.name);
    return;
  }
  auto& files = draft.mine_ahead().files;
  const auto mine = files.find(place.path);
  const Standing standing = draft.standing(place.path);
  if (mine == files.end() && (seen.blocked() || draft.survey->missing_mount(place.base))) {
    draft.say(Verdict::Unknown, place, draft.survey->doubt(draft.name, place).value_or(""));
  } else if (mine != files.end()) {
    auto& original = mine->second.original;
    if (original) original = Original{.file = original->file, .adopted = true};
    if (original && standing == Standing::Foreign)
      draft.set_aside(place, *original, "the file that the install had replaced");
  }
  if (!seen.movable() || standing == Standing::Ours) return;
  files[place.path] = {.place = place,
                       .placed = seen.file.content,
                       .original = Original{.file = seen.file, .adopted = true},
                       .plugin = place.path.parent() == draft.survey->dirs.bin.path};
}

}  // namespace

Result<> FilesKind::adopt(BareDraft& draft, const Wanted& described) {
  for (const auto& [path, want] : described.paths) {
    if (want.if_absent) continue;  // What we did not place there is the node's own.
    const Place& place = want.place;
    const Seen& seen = draft.view.at(path);
    claim_lineage(draft, place);
    if (seen.is(FileType::Directory)) claim_directory(draft, place);
    adopt_file(draft, place);
  }
  return {};
}

}  // namespace hosthook
