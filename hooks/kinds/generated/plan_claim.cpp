// Recording a pattern, with all that is known to be older than it.

#include <algorithm>

#include "cni/plugin_list.hpp"
#include "kinds/files/plan.hpp"
#include "kinds/generated/plan.hpp"
#include "kinds/generated/plan_matches.hpp"

namespace hosthook {
namespace {

/// True for a directory that a recorded pattern leads through, and that is younger than that pattern.
bool made_for_a_pattern(const Ledger& ledger, const HostPath& dir) {
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [pattern, entry] : manifest.generated) {
      for (Place above = entry.place.parent(); above.path != above.base; above = above.parent()) {
        if (fits_pattern(above, dir) && !entry.predating.contains(dir)) return true;
      }
    }
  }
  return false;
}

/// A path that an installation has taken will show its original again, or whatever has replaced our file.
void add_covered(const Draft& draft, const Place& pattern, std::map<HostPath, Content>& found) {
  for (const auto& [name, manifest] : draft.ahead) {
    for (const auto& [path, file] : manifest.files) {
      if (!fits_pattern(pattern, path)) continue;
      if (file.original) found[path] = file.original->file.content;
      if (draft.view.at(path).present() && draft.standing(path) == Standing::Foreign)
        found[path] = draft.view.at(path).file.content;
    }
  }
}

/// Other people's files beside the pattern may one day be renamed or copied into it.
void add_neighbours(const Draft& draft, const Place& pattern, GeneratedEntry& entry) {
  const auto beside = draft.survey->neighbours.find(pattern.path);
  if (beside == draft.survey->neighbours.end()) return;
  for (const Place& file : beside->second) {
    const Seen& seen = draft.view.at(file.path);
    const bool has_bytes = seen.is(FileType::File) && seen.stamp.size != 0;
    if (has_bytes && standing_of(draft.view, draft.survey->stored.ledger, file.path) != Standing::Ours)
      entry.neighbours[file.path] = seen.file.content.sha256;
  }
}

/// A record that begins now. Everything at the pattern's paths is older than it, also where that is out of
/// sight for now, unless the product made it under a pattern that was recorded earlier.
GeneratedEntry begin_record(const Draft& draft, const Place& pattern, const Matches& matches) {
  const Ledger& stored = draft.survey->stored.ledger;
  const Generators generators{draft, stored};
  const Content unknown{.kind = FileType::Special};
  GeneratedEntry entry;
  Beginning began{.time = draft.survey->clock};
  for (const Place& dir : matches.on_the_way) {
    if (!made_for_a_pattern(stored, dir.path)) entry.predating[dir.path] = {.kind = FileType::Directory};
  }
  // A single-plugin config may be turned into a list, by us or by anyone who chains.
  for (const Place& config : draft.configs_after(draft.survey->dirs.net).value_or(std::vector<Place>{})) {
    const HostPath list = config.path.parent() / cni::list_name_for(config.path.name());
    if (list == config.path || !fits_pattern(pattern, list) || !HostPath::parse(list.str())) continue;
    if (draft.claims(config.path).empty() && !generators.of(config)) entry.predating[list] = unknown;
  }
  for (const Place& match : visible_matches(draft, pattern, matches.paths)) {
    const Seen& seen = draft.view.at(match.path);
    const auto generator = generators.of(match);
    if (!generator) {
      entry.predating[match.path] = seen.present() ? seen.file.content : unknown;
    } else if (generator->age == Age::Newer && seen.file.birth.known()) {
      entry.inherited.insert(seen.file.birth);
    } else {
      began.exact = false;
      if (seen.movable() && generator->age == Age::Unknown)
        entry.rewritten.push_back({.path = match.path, .content = seen.file.content, .surely_older = false});
    }
  }
  add_covered(draft, pattern, entry.predating);
  add_neighbours(draft, pattern, entry);
  entry.began = began;
  entry.began_unseen = draft.survey->doubt(draft.name, pattern).has_value();
  return entry;
}

Result<> claim_pattern(BareDraft& draft, const WantedPattern& pattern) {
  const HostPath& path = pattern.place.path;
  const auto& matches = draft.survey->disk.matches.at(path);
  const auto& recorded = draft.mine_ahead().generated;
  const auto known = recorded.find(path);
  GeneratedEntry entry = known != recorded.end() ? known->second : GeneratedEntry{};
  if (known == recorded.end()) {
    if (!matches) return Failure{matches.error()};
    entry = begin_record(draft, pattern.place, *matches);
  }
  entry.place = pattern.place;
  entry.signature = pattern.signature;
  entry.held = false;
  entry.adopted = entry.adopted || draft.adopting;
  draft.mine_ahead().generated[path] = entry;
  draft.mine_after().generated[path] = entry;

  for (const Place& dir : draft.survey->disk.lineage(pattern.place)) {
    if (dir.path.name().find('*') != std::string::npos) break;
    claim_directory(draft, dir);
  }
  return {};
}

}  // namespace

std::optional<std::string> recorded_owner(const Draft& draft, const Ledger& ledger, const Place& place,
                                          const std::set<std::string>& entries) {
  for (const auto& [name, manifest] : ledger) {
    const auto chained = manifest.chained.find(place.path);
    const auto meant = [&](const ChainEntry& entry) { return entries.contains(entry.type); };
    const bool chains =
        chained != manifest.chained.end() && std::ranges::any_of(chained->second.entries, meant);
    if (chains || manifest.files.contains(place.path)) return name;
  }
  const auto generator = Generators{draft, ledger}.of(place);
  return generator ? std::optional{generator->name} : std::nullopt;
}

void claim_generated_files(BareDraft& draft, const Wanted& wanted) {
  const Generators generators{draft, draft.survey->stored.ledger};
  for (const auto& [path, want] : wanted.paths) {
    const Seen& seen = draft.view.at(path);
    if (want.if_absent) continue;
    if (want.image->content.kind == FileType::Directory || !seen.movable() || !draft.claims(path).empty())
      continue;
    const auto generator = generators.of(want.place, draft.name);
    if (!generator && !generators.has_adopted(draft.name, want.place)) continue;
    FileEntry& entry = draft.mine_ahead().files[path] = {.place = want.place, .placed = seen.file.content};
    if (!generator || generator->age == Age::Unknown)
      entry.original = Original{.file = seen.file, .adopted = true};
  }
}

std::vector<Place> GeneratedKind::places_to_write(const Wishes& wishes, const Place& /*net_dir*/) {
  std::vector<Place> places;
  for (const auto& [path, pattern] : wishes.generated) places.push_back(pattern.place);
  return places;
}

Result<> GeneratedKind::claim(BareDraft& draft, const Wanted& wanted) {
  for (const auto& [path, pattern] : wanted.generated) {
    TRY(claim_pattern(draft, pattern));
    const auto unseen = draft.survey->missing_mount(pattern.place.base);
    draft.say(unseen ? Verdict::Unknown : Verdict::Recorded, pattern.place,
              unseen.value_or("generated by the product"));
    for (const Place& match : draft.survey->disk.matches.at(path).value_or(Matches{}).paths) {
      const auto changed = changed_predating(draft.view, draft.mine_ahead().generated.at(path), match);
      if (changed && draft.claims(match.path).empty()) draft.lines.push_back(*changed);
    }
  }
  return {};
}

Result<> GeneratedKind::adopt(BareDraft& draft, const Wanted& described) {
  for (const auto& [path, pattern] : described.generated) {
    const auto claimed = claim_pattern(draft, pattern);
    if (!claimed) draft.say(Verdict::Unknown, pattern.place, claimed.error().cause);
  }
  return {};
}

}  // namespace hosthook
