#include "kinds/generated/plan_matches.hpp"

#include <algorithm>

namespace hosthook {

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

std::vector<Place> visible_matches(const Draft& draft, const Place& pattern, std::vector<Place> matches) {
  for (const Place& place : draft.view.only_here()) {
    if (fits_pattern(pattern, place.path)) matches.push_back(place);
  }
  std::erase_if(matches, [&](const Place& match) {
    return draft.view.at(match.path).absent() || !draft.claims(match.path).empty() ||
           match.path.name().starts_with(draft.survey->temp_prefix) ||
           draft.survey->dirs.state.top.path.contains(match.path);
  });
  return matches;
}

std::optional<Line> changed_predating(const View& view, const GeneratedEntry& entry, const Place& match) {
  const auto before = entry.predating.find(match.path);
  const Seen& seen = view.at(match.path);
  if (entry.adopted || before == entry.predating.end() || !seen.present()) return std::nullopt;
  if (before->second.same_bytes(seen.file.content) || !has_signature(view, entry, match).value_or(true))
    return std::nullopt;
  return Line{.verdict = Verdict::Changed,
              .place = match,
              .reason =
                  "it was there before the first install, so it stays, although it has changed since; "
                  "--adopt would set it aside"};
}

Generators::Generators(const Draft& draft, const Ledger& ledger) : draft_{&draft} {
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [path, entry] : manifest.generated) patterns_.push_back({.name = name, .entry = &entry});
  }
}

std::optional<Generators::Found> Generators::of(const Place& file,
                                                const std::optional<std::string>& only) const {
  std::optional<Found> found;
  for (const Pattern& pattern : patterns_) {
    if (pattern.name != only.value_or(pattern.name) || !fits_pattern(pattern.entry->place, file.path))
      continue;
    if (!pattern.ages) pattern.ages.emplace(*draft_->survey, draft_->view, *pattern.entry);
    const Age age = pattern.ages->of(file.path);
    if (age == Age::Older || !has_signature(draft_->view, *pattern.entry, file).value_or(false)) continue;
    if (!found || age == Age::Unknown) found = {.name = pattern.name, .age = age};
  }
  return found;
}

bool Generators::has_adopted(const std::string& name, const Place& file) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return pattern.name == name && pattern.entry->adopted && fits_pattern(pattern.entry->place, file.path) &&
           has_signature(draft_->view, *pattern.entry, file).value_or(false);
  });
}

}  // namespace hosthook
