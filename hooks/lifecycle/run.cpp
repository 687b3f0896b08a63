#include "lifecycle/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "engine/executor.hpp"

namespace hosthook {
namespace {

constexpr int kAttempts = 8;

/// Keeps only the lines that came true.
void keep_done(Report& report, const Applied& applied, const StateLayout& state) {
  if (!report.set_aside_id.empty()) {
    const HostPath record = state.set_aside().path / report.set_aside_id / StateLayout::kRecordName;
    if (!applied.changed.contains({.name = record.str()})) report.set_aside_id.clear();
  }
  std::erase_if(report.lines, [&](const Line& line) {
    return !is_change(line.verdict) || !applied.changed.contains(line.subject());
  });
}

void merge(Report& total, Report part) {
  std::set<Object> changed;
  for (const Line& line : total.lines) changed.insert(line.subject());
  for (Line& line : part.lines) {
    const bool news = is_change(line.verdict) || needs_attention(line.verdict);
    if (news || !changed.contains(line.subject())) total.lines.push_back(std::move(line));
  }
  total.installations = std::move(part.installations);
  total.set_aside = std::move(part.set_aside);
  total.warnings = std::move(part.warnings);
  total.primary = std::move(part.primary);
  total.note = std::move(part.note);
  if (!part.set_aside_id.empty()) total.set_aside_id = std::move(part.set_aside_id);
}

/// Tells whether another round is needed.
Result<bool> attempt(const Node& node, bool locked, bool dry_run, const Planner& planner, Report& report) {
  StoredState stored = locked ? TRY(load_stored_state(node)) : StoredState{};
  auto [plan, part, again] = TRY(planner(std::move(stored)));
  if (dry_run) {
    if (again)
      part.warnings.emplace_back("this only makes way; the rest of the plan follows once it is done");
    merge(report, std::move(part));
    return false;
  }
  const Applied applied = apply(plan, node.root, node.temp_prefix());
  if (!applied.result) {
    keep_done(part, applied, node.dirs.state);
    part.primary.reset();
  }
  merge(report, std::move(part));
  TRY(Result<>{applied.result});
  return again;
}

}  // namespace

std::string command_line(const NodeFlags& flags, std::vector<std::string> words, const std::string& program) {
  words.insert(words.begin(), program);
  if (flags.root != "/") words.insert(words.end(), {"--root", flags.root});
  if (!flags.state_dir.empty()) words.insert(words.end(), {"--state-dir", flags.state_dir});
  return shell_line(words);
}

Result<> check_name(const std::string& name) {
  if (is_installation_name(name)) return {};
  return fail(Errc::BadInput, fmt::format("cannot use the name '{}'", name), std::string{kNameRule},
              "hosthook status lists the names on this node");
}

Report run_command(const RunOptions& options, std::string command, std::string name,
                   const CommandBody& body) {
  Report report{.command = std::move(command), .name = std::move(name), .dry_run = options.dry_run};
  const auto node = Node::open(options.node);
  const Result<> result = node ? body(*node, report) : Failure{node.error()};
  if (node) {
    report.settings = node->settings;
    report.warnings.insert(report.warnings.begin(), node->warnings.begin(), node->warnings.end());
  }
  if (!result) report.error = node ? node->explain(result.error()) : result.error();
  if (options.dry_run) report.set_aside_id.clear();
  if (!report.set_aside_id.empty()) {
    report.next.emplace_back("To put back what was set aside",
                             command_line(options.node, {"restore", report.set_aside_id}));
  }
  return report;
}

Result<> converge(const Node& node, const RunOptions& options, StateLock::Mode mode, const Planner& planner,
                  Report& report) {
  const StateLayout& state = node.dirs.state;
  if (options.dry_run) mode = StateLock::Mode::Read;
  const StateLock lock = TRY(StateLock::acquire(node.root, state.top.path, mode, Deadline{options.timeout}));
  // With no STATE there is nothing to change, and no lock under which to change it.
  const bool dry_run = mode == StateLock::Mode::Read || !lock.held();

  Result<bool> again = true;
  for (int round = 1; round <= kAttempts && (again ? *again : again.error().code == Errc::Changed); ++round) {
    if (!again) log::debug("planning again: " + again.error().what);
    again = attempt(node, lock.held(), dry_run, planner, report);
  }
  std::ranges::stable_sort(report.lines, [](const Line& left, const Line& right) {
    return std::tie(left.object, left.place.path) < std::tie(right.object, right.place.path);
  });

  auto tidied =
      dry_run ? Result<>{} : lock.tidy(node.root, {state.manifests(), state.backups(), state.set_aside()});
  if (TRY(std::move(again))) return changed_meanwhile("this installation");
  return tidied;
}

}  // namespace hosthook
