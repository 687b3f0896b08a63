// Copying a base gives every file in it a new birth time, which then says nothing of its age (rules 13 and
// 14).

#include "kinds/generated/plan_age.hpp"

namespace hosthook {
namespace {

/// True if the base has been deleted and made again, or replaced by a copy.
bool is_another_directory(const Survey& survey, const Manifest& manifest, const HostPath& base) {
  const auto recorded = manifest.bases.find(base);
  const auto seen = survey.disk.bases.find(base);
  return recorded != manifest.bases.end() && seen != survey.disk.bases.end() &&
         seen->second.identity != recorded->second && !survey.missing_disk(base);
}

/// Each match in the copy gets the age of the file that it is a copy of. One that is a copy of nothing may
/// have come with the new directory, or the product may have made it there, so its age is unknown.
GeneratedEntry copied_pattern(const Survey& survey, const View& view, const GeneratedEntry& entry,
                              const Place& there) {
  const HostPath& from = entry.place.base;
  GeneratedEntry copy{.place = there,
                      .signature = entry.signature,
                      .adopted = entry.adopted,
                      .began = Beginning{.time = survey.clock, .exact = false},
                      .began_unseen = entry.began_unseen,
                      .rewritten = entry.rewritten};
  for (const auto& [path, content] : entry.predating) copy.predating[path.moved(from, there.base)] = content;
  for (const auto& [path, hash] : entry.neighbours) copy.neighbours[path.moved(from, there.base)] = hash;
  for (RewrittenFile& file : copy.rewritten) file.path = file.path.moved(from, there.base);
  if (survey.disk.bases.at(from).deepest != from) return copy;  // Nothing is left to compare with.

  const AgeTest ages{survey, view, entry};
  for (const Place& match : survey.disk.matches.at(there.path).value_or(Matches{}).paths) {
    const HostPath source = match.path.moved(there.base, from);
    const Seen& seen = view.at(match.path);
    if (!seen.movable() || !claims_on(survey.stored.ledger, match.path).empty()) continue;
    const Age age = view.at(source).present() ? ages.of(source) : Age::Unknown;
    if (age == Age::Older) copy.predating.try_emplace(match.path, seen.file.content);
    if (age == Age::Newer && view.at(source).file.content.same_bytes(seen.file.content) &&
        seen.file.birth.known())
      copy.inherited.insert(seen.file.birth);
  }
  return copy;
}

}  // namespace

void GeneratedKind::follow(Survey& survey) {
  for (auto& [name, manifest] : survey.stored.ledger) {
    for (auto& [path, entry] : manifest.generated) {
      if (is_another_directory(survey, manifest, entry.place.base))
        entry.began = {.time = survey.clock, .exact = false};
    }
  }
  if (survey.copies.empty()) return;

  const View view{survey, survey.stored.ledger};
  for (const CopiedBase& copy : survey.copies) {
    auto& patterns = survey.stored.ledger.at(copy.name).generated;
    for (const auto& [path, entry] : std::map{patterns}) {
      const auto there = copy.copy_of(entry.place);
      if (!there || patterns.contains(there->path)) continue;
      patterns[there->path] = copied_pattern(survey, view, entry, *there);
      survey.stored.outdated.insert(copy.name);
    }
  }
}

}  // namespace hosthook
