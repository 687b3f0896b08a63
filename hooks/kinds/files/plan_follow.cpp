// Our files are ours in a copy of their base too, and a record keeps their age (rule 14).

#include <algorithm>

#include "cni/plugins.hpp"
#include "kinds/files/plan.hpp"
#include "plan/claims.hpp"

namespace hosthook {
namespace {

bool is_younger(const Seen& copy, const Seen& source) {
  return !copy.file.birth.known() || copy.file.birth.time > source.file.birth.time;
}

/// True if the file at `copy` has the bytes that an installation placed at `source`, and nobody has a record
/// of it.
bool is_copy_of_ours(const View& view, const Ledger& ledger, const HostPath& source, const HostPath& copy) {
  const Seen& seen = view.at(copy);
  const auto records_it = [&](const auto& item) {
    return item.second.files.contains(copy) || item.second.found.contains(copy);
  };
  if (!seen.movable() || std::ranges::any_of(ledger, records_it)) return false;
  // Our file may have been written anew since the copy was made, but then it has other bytes.
  const Seen& ours = view.at(source);
  if (ours.present() && ours.file.content.same_bytes(seen.file.content) && !view.lists.contains(source) &&
      !is_younger(seen, ours))
    return false;
  return std::ranges::any_of(claims_on(ledger, source), [&](const Claim& claim) {
    return claim.entry->is_ours(seen.file.content) ||
           (claim.entry->kubeconfig && view.is_our_kubeconfig(copy));
  });
}

/// A distribution's new release has the reference plugins too, maybe with our very bytes, so they alone prove
/// nothing.
std::vector<FileEntry> copied_files(const Survey& survey, const View& view, const Ledger& ledger,
                                    const CopiedBase& copy) {
  std::vector<FileEntry> entries;
  // If the base is gone, it was moved, and not set beside the old one.
  bool proven = survey.disk.bases.at(copy.from.path).deepest != copy.from.path;
  for (const auto& [path, entry] : ledger.at(copy.name).files) {
    const auto there = copy.copy_of(entry.place);
    if (!there) continue;
    const bool disabled = view.at(there->path).absent() &&
                          !renamed_copies(survey, view, {.place = *there, .placed = entry.placed}).empty();
    if (!disabled && !is_copy_of_ours(view, ledger, path, there->path)) continue;
    entries.emplace_back(entry).place = *there;
    entries.back().placed_by.reset();
    proven = proven || !cni::plugin_facts().reference.contains(path.name()) ||
             is_untouched(view.at(path).file, view.at(there->path).file);
  }
  return proven ? entries : std::vector<FileEntry>{};
}

/// A manifest's time says how old its files are only until it is next written, so each entry takes it over.
/// An interrupted install may have placed files since it wrote the manifest.
void date_the_files(StoredState& stored) {
  for (auto& [name, manifest] : stored.ledger) {
    if (manifest.phase == Phase::Installing) continue;
    for (auto& [path, entry] : manifest.files) {
      if (!entry.placed_by) entry.placed_by = stored.written.at(name);
    }
  }
}

}  // namespace

void FilesKind::follow(Survey& survey) {
  date_the_files(survey.stored);
  if (survey.copies.empty()) return;
  const Ledger before = survey.stored.ledger;
  const View view{survey, before};
  for (const CopiedBase& copy : survey.copies) {
    const Manifest& recorded = before.at(copy.name);
    Manifest& manifest = survey.stored.ledger.at(copy.name);
    for (const FileEntry& entry : copied_files(survey, view, before, copy))
      manifest.files.emplace(entry.place.path, entry);
    for (const auto& [path, entry] : recorded.directories) {
      const auto there = copy.copy_of(entry.place);
      if (there && view.at(there->path).is(FileType::Directory) &&
          is_younger(view.at(there->path), view.at(path)))
        manifest.directories.emplace(there->path, DirectoryEntry{.place = *there, .adopted = entry.adopted});
    }
    if (manifest != recorded) survey.stored.outdated.insert(copy.name);
  }
}

}  // namespace hosthook
