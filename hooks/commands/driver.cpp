#include "commands/driver.hpp"

#include <algorithm>

#include <boost/algorithm/string/erase.hpp>

#include "base/log.hpp"
#include "commands/command_line.hpp"

namespace hosthook {
namespace {

constexpr int kAttempts = 8;

bool has_stored(const Applied& applied, const StateLayout& state, const std::string& set_aside_id) {
  return applied.changed.contains(
      {.name = (state.set_aside().path / set_aside_id / StateLayout::kRecordName).str()});
}

/// Keeps only the lines that came true.
void keep_done(Report& report, const Applied& applied) {
  std::erase_if(report.lines, [&](const Line& line) {
    return !is_change(line.verdict) || !applied.changed.contains(line.subject());
  });
}

std::pair<std::string, std::string> advice_on_set_aside(const NodeFlags& flags, const std::string& id,
                                                        bool restorable) {
  if (restorable) return {"To put back what was set aside", command_line(flags, {"restore", id})};
  return {"A file was set aside, and another is now in its place. To list what is set aside",
          command_line(flags, {"restore"})};
}

}  // namespace

Driver Driver::for_part(RunOptions run, Report& into) const {
  Driver part{*node, std::move(run), into};
  part.changed_ = changed_;
  return part;
}

Result<StateLock> Driver::lock(StateLock::Mode mode) const {
  return StateLock::acquire(node->root, node->dirs.state, options.dry_run ? StateLock::Mode::Read : mode,
                            Deadline{options.timeout});
}

Result<> Driver::converge(StateLock::Mode mode, const Planner& planner) {
  const StateLock held = TRY(lock(mode));
  Result<bool> again = true;
  for (int round = 1; round <= kAttempts && (again ? *again : again.error().code == Errc::Changed); ++round) {
    if (!again) log::debug("planning again: " + again.error().what);
    again = attempt(held, planner);
  }
  std::ranges::stable_sort(report->lines, [](const Line& left, const Line& right) {
    return std::tie(left.object, left.place.path) < std::tie(right.object, right.place.path);
  });

  auto tidied = held.exclusive() ? held.tidy(node->root) : Result<>{};
  if (TRY(std::move(again))) return changed_meanwhile("this installation");
  return tidied;
}

Result<bool> Driver::attempt(const StateLock& held, const Planner& planner) {
  StoredState stored = held.held() ? TRY(load_stored_state(*node)) : StoredState{};
  auto [plan, part, again, set_aside_id, restorable] = TRY(planner(std::move(stored)));
  // With no STATE there is nothing to change, and no lock under which to change it.
  if (!held.exclusive() || !held.held()) {
    if (again)
      part.warnings.emplace_back(
          "this dry run shows only what must be removed first; hosthook can plan the rest of the install "
          "only after that removal");
    add_to_report(std::move(part));
    return false;
  }
  Applied applied = apply(std::exchange(plan, {}), node->root, held);
  if (!applied.result) {
    keep_done(part, applied);
    part.primary.reset();
  }
  if (!set_aside_id.empty() && (applied.result || has_stored(applied, node->dirs.state, set_aside_id))) {
    report->set_aside_id = set_aside_id;
    part.next.push_back(advice_on_set_aside(options.node, set_aside_id, restorable));
  }
  changed_->merge(applied.changed);
  add_to_report(std::move(part));
  TRY(std::move(applied.result));
  return again;
}

void Driver::add_to_report(Report part) const {
  Report& total = *report;
  total.lines.reserve(total.lines.size() + part.lines.size());
  std::set<Object> reported;
  for (const Line& line : total.lines) reported.insert(line.subject());
  for (Line& line : part.lines) {
    const bool news = is_change(line.verdict) || needs_attention(line.verdict);
    if (news || !reported.contains(line.subject())) total.lines.push_back(std::move(line));
  }
  if (!std::holds_alternative<std::monostate>(part.body)) total.body = std::move(part.body);
  total.warnings = std::move(part.warnings);
  total.add_leaves(part.leaves);
  total.primary = std::move(part.primary);
  total.note = std::move(part.note);
  std::ranges::move(part.next, std::back_inserter(total.next));
}

Applied Driver::carry_out(const Plan& plan) {
  if (options.dry_run) return {};
  const auto held = lock(StateLock::Mode::Change);
  if (!held) return {.result = Failure{held.error()}};
  Applied applied = apply(plan, node->root, *held);
  changed_->insert(applied.changed.begin(), applied.changed.end());
  return applied;
}

Result<std::string> Driver::run_unlocked(const RunProgram& program) {
  // Even one that fails may have done something.
  changed_->insert({.kind = "program", .name = program.words.front()});
  return run_program(program, node->root);
}

Result<Ledger> Driver::read_ledger() const {
  const StateLock held = TRY(lock(StateLock::Mode::Read));
  return held.held() ? TRY(load_stored_state(*node)).ledger : Ledger{};
}

Report run_command(const RunOptions& options, std::string command, std::string name,
                   const std::function<Result<>(Driver&)>& body) {
  Report report{.command = std::move(command), .name = std::move(name), .dry_run = options.dry_run};
  const auto node = Node::open(options.node);
  if (!node) {
    report.error = node.error();
    return report;
  }
  Driver driver{*node, options, report};
  if (const auto result = body(driver); !result) report.error = node->explain(result.error());
  if (report.error && !driver.changed().empty()) {
    // An error is worded, and has its exit code, as if it were the first thing that happened.
    boost::erase_all(report.error->what, "; nothing was changed");
    if (report.error->code == Errc::BadInput) report.error->code = Errc::System;
  }
  report.settings = node->settings;
  report.warnings.insert(report.warnings.begin(), driver.warnings.begin(), driver.warnings.end());
  report.warnings.insert(report.warnings.begin(), node->warnings.begin(), node->warnings.end());
  return report;
}

}  // namespace hosthook
