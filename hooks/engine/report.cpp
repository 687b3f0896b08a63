#include "engine/report.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hosthook {

std::string_view to_string(Verdict verdict) {
  constexpr std::array kWords{"created",  "updated",   "displaced", "chained",   "unchained", "removed",
                              "restored", "set-aside", "discarded", "unchanged", "adopted",   "recorded",
                              "shared",   "kept",      "skipped",   "gone",      "stored",    "ok",
                              "held",     "missing",   "changed",   "moved",     "blocked",   "unknown"};
  static_assert(kWords.size() == static_cast<std::size_t>(Verdict::Unknown) + 1);
  return kWords.at(static_cast<std::size_t>(verdict));
}

ExitCode Report::exit_code() const {
  if (error) return error->code == Errc::BadInput ? ExitCode::BadInput : ExitCode::Failed;
  const bool attention = std::ranges::any_of(lines, needs_attention, &Line::verdict) ||
                         std::ranges::any_of(installations, &Section::attention);
  return attention ? ExitCode::Attention : ExitCode::Done;
}

std::string Report::summary() const {
  std::map<Verdict, std::size_t> counts;
  for (const Line& line : lines) ++counts[line.verdict];
  for (const auto* sections : {&installations, &set_aside}) {
    for (const Section& section : *sections) {
      for (const Line& line : section.lines) ++counts[line.verdict];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} {}", count, to_string(verdict)));

  std::string text = name.empty() ? command : command + ' ' + name;
  if (dry_run) text += " (dry run, nothing was changed)";
  if (error)
    return parts.empty() ? text + ": failed"
                         : fmt::format("{}: failed after {}", text, fmt::join(parts, ", "));
  if (parts.empty()) parts.push_back(note.empty() ? "nothing to do" : note);
  return fmt::format("{}: {}{}", text, fmt::join(parts, ", "),
                     exit_code() == ExitCode::Attention ? "; needs attention" : "");
}

}  // namespace hosthook
