#include "plan/late.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hosthook {

std::optional<std::string> rival_of(const Ledger& ledger, const std::string& name,
                                    const std::vector<std::string>& ours) {
  const auto found = ledger.find(name);
  if (found == ledger.end() || ours.empty()) return std::nullopt;
  const Writer& theirs = found->second.writer;
  const std::string scope = Writer{.id = ours.front()}.scope();
  if (scope.empty() || theirs.scope().empty() || theirs.scope() == scope) return std::nullopt;
  return fmt::format("that name is in use by {}, which is running", theirs.id);
}

std::optional<Line> newer_installation(const Survey& survey, const std::string& name, const LateCleanup& late,
                                       const Wanted& described) {
  if (const auto found = survey.stored.ledger.find(name); found != survey.stored.ledger.end()) {
    // A known writer settles it without trusting the node's clock.
    const Writer& writer = found->second.writer;
    const bool known = std::ranges::count(late.writers, writer.id) != 0;
    if (late.installed_before.empty() || known || writer.since <= late.installed_before) return std::nullopt;
    return Line{.verdict = Verdict::Blocked,
                .place = survey.dirs.state.manifest(name),
                .reason = fmt::format("a newer installation, made at {}, is left alone", writer.since)};
  }
  if (late.changed_before.empty()) return std::nullopt;

  std::vector<Place> places;
  for (const auto& [path, want] : described.paths) places.push_back(want.place);
  for (const auto& [path, pattern] : described.generated) {
    const auto matches = survey.disk.matches.at(path).value_or(Matches{}).paths;
    places.insert(places.end(), matches.begin(), matches.end());
  }
  if (!described.chain.empty()) {
    for (const auto& [path, text] : survey.disk.texts) {
      const auto called = cni::needs_of(text.value_or("")).plugins;
      const auto calls = [&](const ChainEntry& entry) { return called.contains(entry.type); };
      if (survey.is_config(path) && std::ranges::any_of(described.chain, calls))
        places.push_back(survey.dirs.net / path.name());
    }
  }
  for (const Place& place : places) {
    const Seen& seen = survey.disk.at(place.path);
    const std::string changed = utc_time(seen.stamp.changed.seconds);
    if (!seen.movable() || changed <= late.changed_before) continue;
    return Line{.verdict = Verdict::Blocked,
                .place = place,
                .reason = fmt::format("written at {}, perhaps by a newer installation, so nothing is adopted",
                                      changed)};
  }
  return std::nullopt;
}

}  // namespace hosthook
