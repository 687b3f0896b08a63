#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/executor.hpp"
#include "plan/schedule.hpp"

namespace hosthook {

struct RunOptions {
  NodeFlags node;
  bool dry_run = false;
  Duration timeout = std::chrono::minutes{2};
};

/// Observes the node and plans, given what is in `STATE`. It is called with the lock held.
using Planner = std::function<Result<Planned>(StoredState stored)>;

/// Takes every node command through its steps: lock, observe, plan, apply, report. The executor has no other
/// caller.
class Driver {
 public:
  Driver(const Node& host, RunOptions run, Report& into)
      : node{&host}, options{std::move(run)}, report{&into} {}

  const Node* node;
  RunOptions options;
  Report* report;
  std::vector<std::string> warnings;  ///< Those that hold whatever is planned.

  /// For a part of the command that has a report of its own. What it changes counts as this driver's change.
  [[nodiscard]] Driver for_part(RunOptions run, Report& into) const;

  /// Under the state lock, plans and applies until a plan goes through, and adds the outcome to the report.
  /// If the node changes under a plan, what was done so far stands and the rest is planned afresh.
  [[nodiscard]] Result<> converge(StateLock::Mode mode, const Planner& planner);
  /// Applies, once, a plan that needs no record. A dry run applies nothing.
  [[nodiscard]] Applied carry_out(const Plan& plan);
  /// Runs a package manager, without the lock.
  [[nodiscard]] Result<std::string> run_unlocked(const RunProgram& program);
  /// The manifests as they are now.
  [[nodiscard]] Result<Ledger> read_ledger() const;

  /// What has been changed so far, as `Line::subject` names it.
  [[nodiscard]] const std::set<Object>& changed() const { return *changed_; }

 private:
  [[nodiscard]] Result<StateLock> lock(StateLock::Mode mode) const;
  /// Tells whether another round is needed.
  [[nodiscard]] Result<bool> attempt(const StateLock& held, const Planner& planner);
  void add_to_report(Report part) const;

  std::shared_ptr<std::set<Object>> changed_ = std::make_shared<std::set<Object>>();
};

/// Opens the node and runs `body`, whose error becomes part of the report.
[[nodiscard]] Report run_command(const RunOptions& options, std::string command, std::string name,
                                 const std::function<Result<>(Driver&)>& body);

}  // namespace hosthook
