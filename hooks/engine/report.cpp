#include "engine/report.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace hosthook {
namespace {

/// Helm 4 shows a hook's log as one line, so the summary itself names the nodes that need a look.
std::vector<std::string> count_nodes(const std::vector<NodeRow>& rows) {
  std::map<NodeRow::Outcome, std::vector<std::string>> names;
  for (const NodeRow& row : rows) names[row.outcome].push_back(row.node);
  std::vector<std::string> parts;
  for (const auto& [outcome, nodes] : names) {
    parts.push_back(fmt::format("{} {}", counted(nodes.size(), "node"),
                                outcome == NodeRow::Outcome::Attention ? "to look at" : to_string(outcome)));
    if (!NodeRow{.outcome = outcome}.settled()) parts.back() += fmt::format(" ({})", some_of(nodes));
  }
  return parts;
}

/// Such as "1 link removed" and "2 paths set aside". To keep the line short, many kinds of thing are "items".
std::vector<std::string> count_lines(const std::vector<const Line*>& lines) {
  constexpr std::size_t kMostKinds = 2;
  std::map<Verdict, std::map<std::string, std::size_t>> counts;
  for (const Line* line : lines) ++counts[line->verdict][line->subject().kind];
  std::vector<std::string> parts;
  for (auto& [verdict, kinds] : counts) {
    if (kinds.size() > kMostKinds)
      kinds = {{"item", static_cast<std::size_t>(std::ranges::count(lines, verdict, &Line::verdict))}};
    for (const auto& [kind, count] : kinds) {
      std::string noun = kind.empty() ? "path" : kind;
      if (kind == "recipe") noun = "recipe part";
      parts.push_back(fmt::format("{} {}", counted(count, noun),
                                  verdict == Verdict::SetAside ? "set aside" : to_string(verdict)));
    }
  }
  return parts;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array kWords{"created",  "updated",   "displaced", "chained",   "unchained", "removed",
                              "restored", "set-aside", "discarded", "unchanged", "adopted",   "recorded",
                              "shared",   "kept",      "skipped",   "gone",      "stored",    "ok",
                              "held",     "missing",   "changed",   "moved",     "expired",   "stale",
                              "blocked",  "added",     "unknown"};
  static_assert(kWords.size() == static_cast<std::size_t>(Verdict::Unknown) + 1);
  return kWords.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(NodeRow::Outcome outcome) {
  constexpr std::array kWords{"done",     "planned", "cancelled", "skipped", "attention",
                              "deferred", "unknown", "untouched", "failed"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

std::string_view to_string(ExitCode outcome) {
  constexpr std::array kWords{"done", "failed", "bad-input", "attention"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

ClusterBody& Report::cluster_body() {
  if (!std::holds_alternative<ClusterBody>(body)) body = ClusterBody{};
  return std::get<ClusterBody>(body);
}

void Report::add_leaves(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) {
    if (std::ranges::count(leaves, sentence) == 0) leaves.push_back(sentence);
  }
}

ExitCode Report::outcome() const {
  if (error) return error->code == Errc::BadInput ? ExitCode::BadInput : ExitCode::Failed;
  const bool attention =
      std::ranges::any_of(lines, needs_attention, &Line::verdict) || part<Listing>().has_gaps ||
      std::ranges::any_of(part<StatusBody>().installations, &InstallationStatus::attention) ||
      !std::ranges::all_of(part<ClusterBody>().nodes, &NodeRow::settled);
  return attention ? ExitCode::Attention : ExitCode::Done;
}

ExitCode Report::exit_code() const {
  return from_hook && outcome() == ExitCode::Attention ? ExitCode::Done : outcome();
}

bool Report::has(Verdict verdict) const { return std::ranges::count(lines, verdict, &Line::verdict) != 0; }

std::vector<const Line*> Report::all_lines() const {
  std::vector<const Line*> all;
  const auto add = [&](const std::vector<Line>& some) {
    for (const Line& line : some) all.push_back(&line);
  };
  add(lines);
  for (const InstallationStatus& installation : part<StatusBody>().installations) add(installation.lines);
  for (const StoredSet& set : part<RestoreBody>().sets) add(set.lines);
  return all;
}

std::string Report::counts() const {
  std::vector<std::string> parts = count_nodes(part<ClusterBody>().nodes);
  std::ranges::move(count_lines(all_lines()), std::back_inserter(parts));
  if (parts.empty() && !error) parts.push_back(note.empty() ? "nothing to do" : note);
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     outcome() == ExitCode::Attention ? "; needs attention" : "");
}

std::string Report::summary() const {
  std::string text = name.empty() ? command : command + ' ' + name;
  if (dry_run) text += " (dry run, nothing was changed)";
  const std::string done = counts();
  if (!error) return fmt::format("{}: {}", text, done);
  return fmt::format("{}: {}{}failed: {}", text, done, done.empty() ? "" : "; ", error->cause);
}

}  // namespace hosthook
