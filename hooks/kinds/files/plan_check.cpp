#include <algorithm>

#include <fmt/format.h>

#include "kinds/files/plan.hpp"
#include "kube/service_account.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

Line check_content(const View& view, const Place& place, const Content& recorded) {
  const Seen& seen = view.at(place.path);
  const auto line = [&](Verdict verdict, std::string reason) {
    return Line{.verdict = verdict, .place = place, .reason = std::move(reason)};
  };
  if (seen.absent()) return line(Verdict::Missing, "install puts it back");
  const Content& now = seen.file.content;
  if (now.kind != recorded.kind)
    return line(Verdict::Changed, fmt::format("it is now {}", describe(now.kind)));
  if (!now.same_bytes(recorded)) return line(Verdict::Changed, "it differs from what was installed");
  if (now.mode != recorded.mode)
    return line(Verdict::Changed, fmt::format("its mode is {:04o}, not {:04o}", now.mode, recorded.mode));
  return line(Verdict::Ok, "");
}

/// With `ifAbsent`, any file will do but a plugin of ours that was damaged.
bool has_given_way(const Inspection& inspection, const FileEntry& entry) {
  const Ledger& ledger = inspection.survey->stored.ledger;
  const HostPath& path = entry.place.path;
  const Seen& seen = inspection.bare.at(path);
  const Standing standing = standing_of(inspection.bare, ledger, path);
  if (!entry.if_absent || standing == Standing::Absent) return false;
  if (standing == Standing::Ours) return !entry.kubeconfig && !entry.is_ours(seen.file.content);
  const bool emptied = seen.is(FileType::File) && seen.stamp.size == 0;
  return !emptied &&
         !(entry.plugin && is_changed_in_place(*inspection.survey, inspection.bare, ledger, path));
}

void check_found(Inspection& inspection, const FoundEntry& entry) {
  const View& view = inspection.bare;
  Line& line = inspection.lines.emplace_back(check_content(view, entry.place, entry.content));
  if (entry.if_absent && (view.at(entry.place.path).present() || view.became_a_list(entry.place.path)))
    line.verdict = Verdict::Ok;
  if (line.verdict == Verdict::Ok)
    line.reason = "it was there before the install, so uninstall will leave it";
}

void check_file(Inspection& inspection, const FileEntry& entry) {
  const View& view = inspection.bare;
  const Ledger& ledger = inspection.survey->stored.ledger;
  const Place& place = entry.place;
  if (entry.held)
    return inspection.say(Verdict::Held, place,
                          "no longer in the recipe; it goes in a later run, once nothing needs it");
  if (entry.original && !entry.original->adopted && !view.bytes_of(place, entry.original->file.content)) {
    return inspection.say(Verdict::Missing, place, "the backup of the original is missing or damaged");
  }
  for (const FileEntry& copy : renamed_copies(*inspection.survey, view, entry)) {
    if (view.at(place.path).absent())
      inspection.say(Verdict::Moved, copy.place,
                     "another product has renamed " + place.path.name() + " to this");
  }
  if (inspection.manifest->waiting_files.contains(place.path) ||
      inspection.survey->living_on_as_lists.contains(place.path))
    return;
  if (has_given_way(inspection, entry))
    return inspection.say(Verdict::Ok, place,
                          "another file has taken the place of the installed one, and stays");
  Content expected = entry.placed;
  if (const auto* text = view.text(place.path); entry.kubeconfig && text != nullptr && *text &&
                                                standing_of(view, ledger, place.path) == Standing::Ours) {
    const auto expiry = kube::token_expiry(**text);
    if (expiry && *expiry <= inspection.survey->now) {
      return inspection.say(Verdict::Expired, place,
                            fmt::format("its token expired at {}; is install --watch running?", *expiry));
    }
    expected.sha256 = view.at(place.path).file.content.sha256;
  }
  const Line line = check_content(view, place, expected);
  if (line.verdict == Verdict::Ok) return inspection.lines.push_back(line);
  const Claim latest = claims_on(ledger, place.path).front();
  if (check_content(view, place, latest.entry->placed).verdict == Verdict::Ok) {
    return inspection.say(Verdict::Shared, place,
                          "the file in place is that of the installation " + latest.name);
  }
  inspection.lines.push_back(line);
}

}  // namespace

void FilesKind::check(Inspection& inspection) {
  const Manifest& manifest = *inspection.manifest;
  inspection.each_in_sight(manifest.files, [&](const FileEntry& entry) { check_file(inspection, entry); });
  inspection.each_in_sight(manifest.found, [&](const FoundEntry& entry) { check_found(inspection, entry); });
  inspection.each_in_sight(manifest.waiting_files, [&](const WaitingEntry& entry) {
    inspection.say(
        Verdict::Missing, entry.place,
        entry.reason() +
            "; once the wait is over, run install again, or let a running install --watch place the file");
  });
  inspection.each_in_sight(manifest.directories, [&](const DirectoryEntry& entry) {
    // Those on the way to a pattern are the product's to make.
    const auto inside = [&](const auto& pattern) { return entry.place.path.contains(pattern.first); };
    if (!inspection.bare.at(entry.place.path).is(FileType::Directory) &&
        std::ranges::none_of(manifest.generated, inside))
      inspection.say(Verdict::Missing, entry.place, "directory");
  });
}

}  // namespace hosthook
