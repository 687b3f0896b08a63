#include "kinds/generated/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugin_list.hpp"
#include "kinds/files/plan.hpp"
#include "plan/inspection.hpp"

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

/// Whether the file is a config that bears the entry's signature. An error if that cannot be known.
Result<bool> has_signature(const View& view, const GeneratedEntry& entry, const Place& match) {
  if (entry.signature.empty()) return true;
  const auto* text = view.text(match.path);
  if (text == nullptr) return false;
  if (!*text) return Failure{text->error()};
  if (cni::bears(**text, entry.signature)) return true;
  if (!cni::is_config_name(match.path.str())) return false;
  const auto defect = cni::defect(match.path.name(), **text);
  return defect ? fail(Errc::Obstructed, {}, *defect) : Result<bool>{false};
}

/// What was at this path, or was moved here, before the pattern was recorded. Null if it is younger.
const Content* predecessor(const View& view, const GeneratedEntry& entry, const HostPath& path) {
  if (const auto before = entry.predating.find(path); before != entry.predating.end()) return &before->second;
  const Seen& seen = view.at(path);
  for (const auto& [former, content] : entry.predating) {
    if (seen.movable() && content.same_bytes(seen.file.content) && view.at(former).absent()) return &content;
  }
  return nullptr;
}

bool generates(const View& view, const Manifest& manifest, const Place& place) {
  return std::ranges::any_of(manifest.generated, [&](const auto& item) {
    const GeneratedEntry& entry = item.second;
    return fits_pattern(entry.place, place.path) && predecessor(view, entry, place.path) == nullptr &&
           has_signature(view, entry, place).value_or(false);
  });
}

/// The installation whose product wrote this file, by its record.
std::optional<std::string> generator_of(const View& view, const Ledger& ledger, const Place& place) {
  for (const auto& [name, manifest] : ledger) {
    if (generates(view, manifest, place)) return name;
  }
  return std::nullopt;
}

/// The matches in the draft's view, leaving out what is recorded as a file and what is hosthook's own.
std::vector<Place> visible_matches(const Draft& draft, const Place& pattern, std::vector<Place> matches) {
  for (const Place& place : draft.view.only_here()) {
    if (fits_pattern(pattern, place.path)) matches.push_back(place);
  }
  std::erase_if(matches, [&](const Place& match) {
    return draft.view.at(match.path).absent() || !draft.claims(match.path).empty() ||
           match.path.name().starts_with(draft.node->temp_prefix) ||
           draft.node->dirs.state.top.path.contains(match.path);
  });
  return matches;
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

/// Everything at a pattern's paths that is older than it, also where that is out of sight for now.
std::map<HostPath, Content> predating(const Draft& draft, const Place& pattern, const Matches& matches) {
  const Ledger& stored = draft.node->stored.ledger;
  constexpr Kind kUnknown = Kind::Special;
  std::map<HostPath, Content> found;
  for (const Place& dir : matches.on_the_way) {
    if (!made_for_a_pattern(stored, dir.path)) found[dir.path] = {.kind = Kind::Directory};
  }
  // A single-plugin config may be turned into a list, by us or by anyone who chains.
  for (const Place& config : draft.configs_after(draft.node->dirs.net).value_or(std::vector<Place>{})) {
    const HostPath list = config.path.parent() / cni::list_name_for(config.path.name());
    const bool theirs = draft.claims(config.path).empty() && !generator_of(draft.view, stored, config);
    if (theirs && list != config.path && fits_pattern(pattern, list)) found[list] = {.kind = kUnknown};
  }
  for (const Place& match : visible_matches(draft, pattern, matches.paths)) {
    const Seen& seen = draft.view.at(match.path);
    if (!generator_of(draft.view, stored, match))
      found[match.path] = seen.present() ? seen.file.content : Content{.kind = kUnknown};
  }
  add_covered(draft, pattern, found);
  return found;
}

std::optional<Line> changed_predating(const View& view, const GeneratedEntry& entry, const Place& match) {
  const auto before = entry.predating.find(match.path);
  const Seen& seen = view.at(match.path);
  if (entry.adopted || before == entry.predating.end() || !seen.present()) return std::nullopt;
  if (before->second.same_bytes(seen.file.content) || !has_signature(view, entry, match).value_or(true))
    return std::nullopt;
  return Line{
      .verdict = Verdict::Changed,
      .place = match,
      .reason = "older than the first install, so not ours, but changed since; --adopt would claim it"};
}

class Resolver {
 public:
  explicit Resolver(Draft& draft) : draft_{&draft} {}

  void resolve(const GeneratedEntry& entry) {
    const auto& matches = draft_->node->disk.matches.at(entry.place.path);
    if (const auto doubt = draft_->node->doubt(draft_->name, entry.place))
      return hold(entry, entry.place, *doubt);
    if (!matches) return hold(entry, entry.place, matches.error().cause);
    for (const Place& match : visible_matches(*draft_, entry.place, matches->paths)) {
      if (!taken_.contains(match.path)) judge(entry, match);
    }
  }

  /// One pattern may refuse a path that another takes, so refusals are reported last.
  void finish() {
    for (auto& [path, line] : refused_) {
      if (!taken_.contains(path)) draft_->lines.push_back(std::move(line));
    }
  }

 private:
  void hold(const GeneratedEntry& entry, const Place& place, const std::string& why) {
    draft_->mine_after().generated[entry.place.path] = entry;
    draft_->say(Verdict::Held, place, why);
  }

  void refuse(Verdict verdict, const Place& match, std::string why) {
    refused_.emplace(match.path, Line{.verdict = verdict, .place = match, .reason = std::move(why)});
  }

  void judge(const GeneratedEntry& entry, const Place& match) {
    if (const auto user = generator_of(draft_->view, draft_->after, match)) {
      const bool mine = *user == draft_->name;
      if (!mine) return refuse(Verdict::Shared, match, "still generated by " + *user);
      if (!draft_->mine_after().generated.contains(entry.place.path)) return;  // The new recipe covers it.
    }
    const bool predates = predecessor(draft_->view, entry, match.path) != nullptr;
    if (predates && !entry.adopted) {
      const auto changed = changed_predating(draft_->view, entry, match);
      return refuse(changed ? changed->verdict : Verdict::Kept, match,
                    changed ? changed->reason : "older than the first install, so not ours");
    }
    if (const auto doubt = draft_->node->doubt(draft_->name, match)) return hold(entry, match, *doubt);
    const auto signature = has_signature(draft_->view, entry, match);
    if (!signature) return hold(entry, match, "cannot tell whose it is: " + signature.error().cause);
    if (!*signature) return refuse(Verdict::Kept, match, "not a config of this product");
    if (draft_->dead_sockets.contains(match.path)) return;
    if (draft_->view.at(match.path).is(Kind::Special))
      return refuse(Verdict::Kept, match, "a FIFO, socket or device");
    take(entry, match, predates);
  }

  void take(const GeneratedEntry& entry, const Place& match, bool adopted) {
    taken_.insert(match.path);
    const Seen& seen = draft_->view.at(match.path);
    if (seen.is(Kind::Directory)) {
      take_directory(match, adopted);
    } else {
      FileEntry file{
          .place = match,
          .placed = seen.file.content,
          .plugin = match.path.parent() == draft_->mine_ahead().bin_dir.path ||
                    std::ranges::count(draft_->node->dirs.searched, match.path.parent(), &Place::path) != 0,
          .generated = true};
      if (adopted) file.original = Original{.file = seen.file, .adopted = true};
      draft_->leaving_files.push_back(std::move(file));
    }
    // The directories that a wildcard led through. Those that the recipe names are recorded already.
    Place pattern = entry.place.parent();
    for (Place dir = match.parent();
         pattern.path.str().find('*', pattern.base.str().size()) != std::string::npos;
         dir = dir.parent(), pattern = pattern.parent()) {
      const bool predates = entry.predating.contains(dir.path);
      if (!predates || entry.adopted) take_directory(dir, predates);
    }
  }

  /// It is recorded ahead, since once its files are gone nothing else would lead to it.
  void take_directory(const Place& dir, bool adopted) {
    draft_->mine_ahead().directories.try_emplace(dir.path, DirectoryEntry{.place = dir, .adopted = adopted});
  }

  Draft* draft_;
  std::set<HostPath> taken_;
  std::map<HostPath, Line> refused_;
};

Result<> claim_pattern(BareDraft& draft, const WantedPattern& pattern) {
  const HostPath& path = pattern.place.path;
  const auto& matches = draft.node->disk.matches.at(path);
  const auto& recorded = draft.mine_ahead().generated;
  const auto known = recorded.find(path);
  GeneratedEntry entry = known != recorded.end() ? known->second : GeneratedEntry{};
  if (known == recorded.end()) {
    if (!matches) return Failure{matches.error()};
    entry.predating = predating(draft, pattern.place, *matches);
  }
  entry.place = pattern.place;
  entry.signature = pattern.signature;
  entry.adopted = entry.adopted || draft.adopting;
  draft.mine_ahead().generated[path] = entry;
  draft.mine_after().generated[path] = entry;

  for (const Place& dir : draft.node->disk.lineage(pattern.place)) {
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
    if (chains || manifest.files.contains(place.path) || generates(draft.view, manifest, place)) return name;
  }
  return std::nullopt;
}

void claim_generated_files(BareDraft& draft, const Wanted& wanted) {
  for (const auto& [path, want] : wanted.paths) {
    const Seen& seen = draft.view.at(path);
    if (want.image.content.kind != Kind::Directory && seen.movable() && draft.claims(path).empty() &&
        generates(draft.view, draft.mine_ahead(), want.place))
      draft.mine_ahead().files[path] = {.place = want.place, .placed = seen.file.content};
  }
}

Result<> GeneratedKind::claim(BareDraft& draft, const Wanted& wanted) {
  for (const auto& [path, pattern] : wanted.generated) {
    TRY(claim_pattern(draft, pattern));
    draft.say(Verdict::Recorded, pattern.place, "generated by the product");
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

void GeneratedKind::release(BareDraft& draft, const Wanted& wanted) {
  const auto is_dropped = [&](const auto& item) { return !wanted.generated.contains(item.first); };
  std::erase_if(draft.mine_after().generated, is_dropped);
  Resolver resolver{draft};
  for (const auto& item : draft.mine_ahead().generated) {
    if (is_dropped(item)) resolver.resolve(item.second);
  }
  resolver.finish();
}

void GeneratedKind::check(Inspection& inspection) {
  inspection.each_in_sight(inspection.manifest->generated, [&](const GeneratedEntry& entry) {
    const auto& matches = inspection.node->disk.matches.at(entry.place.path);
    if (!matches) return inspection.say(Verdict::Unknown, entry.place, matches.error().cause);
    inspection.say(Verdict::Recorded, entry.place,
                   fmt::format("generated by the product; {} now", matches->paths.size()));
    for (const Place& match : matches->paths) {
      if (const auto changed = changed_predating(inspection.bare, entry, match))
        inspection.lines.push_back(*changed);
    }
  });
}

}  // namespace hosthook
