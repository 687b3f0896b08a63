#include "packages/pin.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "commands/names.hpp"
#include "kinds/pins/plan.hpp"
#include "observe/surveyor.hpp"
#include "packages/record.hpp"
#include "packages/transaction.hpp"

namespace hosthook::packages {
namespace {

using pkgdb::Database;
using Mode = StateLock::Mode;

Line moved(const std::string& name, const std::string& from, const std::string& to, bool target) {
  if (from.empty())
    return package_line(Verdict::Created, name, target ? to : to + ", a dependency; not pinned");
  if (from == to) return package_line(Verdict::Unchanged, name, to);
  return package_line(Verdict::Updated, name, fmt::format("from {} to {}", from, to));
}

class Pinner {
 public:
  Pinner(Driver& driver, const PinRequest& request)
      : driver_{&driver},
        node_{driver.node},
        options_{&driver.options},
        request_{&request},
        report_{driver.report} {}

  Result<> run(Manager manager, const Versions& wishes) {
    TRY(wait_for_database(node_->root, manager, Deadline{options_->timeout}));
    before_ = TRY(pkgdb::read_database(node_->root, manager));
    ledger_ = TRY(driver_->read_ledger());
    TRY(check_can_pin(ledger_, request_->name, before_, wishes));
    if (!TRY(repair(wishes))) return {};

    targets_ = TRY(choose_versions(node_->root, before_, wishes, options_->timeout));
    TRY(check_can_pin(ledger_, request_->name, before_, targets_));
    const Versions needed = with_torn(ledger_, request_->name, before_, targets_);
    transaction_ = TRY(rehearse(node_->root, before_, needed, options_->timeout));
    if (options_->dry_run) {
      describe_rehearsal();
      return {};
    }
    TRY(with_state(Mode::Create, [&](const Survey& seen) { return plan_intent(seen); }));
    if (auto done = transact(); !done) return retreat(std::move(done.error()));
    return with_state(Mode::Change, [&](const Survey& seen) { return plan_pinning(seen); });
  }

 private:
  Result<> with_state(Mode mode, const std::function<Result<Planned>(const Survey&)>& plan) {
    const Planner planner = [&](StoredState stored) -> Result<Planned> {
      return plan(TRY(survey(*node_, std::move(stored), {.names = {request_->name}}, {})));
    };
    return driver_->converge(mode, planner);
  }

  [[nodiscard]] Manifest intent(const Ledger& ledger) const {
    return record_ahead(ledger, request_->name, node_->dirs, before_, targets_);
  }

  [[nodiscard]] Result<Planned> plan_intent(const Survey& seen) const {
    TRY(check_can_pin(seen.stored.ledger, request_->name, before_, targets_));
    return plan_locks(seen, {}, request_->name, intent(seen.stored.ledger));
  }

  [[nodiscard]] Result<std::string> run_manager(process::Call call) const {
    log::info("running " + shell_line(call.words));
    call.environment["HOSTHOOK_ROOT"] = "/";  // The packages' scripts are inside our --root already.
    const RunProgram run{.words = call.words,
                         .input = call.input,
                         .environment = call.environment,
                         .timeout = request_->transaction_timeout};
    auto result = driver_->run_unlocked(run);
    if (!result) result.error().cause = in_one_line(result.error().cause);
    return result;
  }

  /// Clears up after our own transaction that was killed. False if a dry run can go no further.
  Result<bool> repair(const Versions& wishes) {
    const bool doubled = !doubled_packages(ledger_, request_->name, before_).empty();
    const Versions moving =
        doubled ? TRY(choose_versions(node_->root, before_, wishes, options_->timeout)) : wishes;
    const auto words = TRY(plan_repair(ledger_, request_->name, before_, moving));
    if (words.empty()) return true;
    if (options_->dry_run) {
      report_->note = "an interrupted transaction has to be cleared up first";
      report_->next.emplace_back("It would begin with", shell_line(words));
      return false;
    }
    TRY(run_manager({.words = words}));
    before_ = TRY(pkgdb::read_database(node_->root, before_.manager));
    return true;
  }

  void describe_rehearsal() {
    Versions after = targets_;
    for (const auto& [name, move] : transaction_.moves) after.emplace(name, move.to);
    for (const auto& [name, version] : after)
      report_->lines.push_back(moved(name, before_.version_of(name), version, targets_.contains(name)));
    std::ranges::move(finished_pins(intent(ledger_), before_, targets_).lines,
                      std::back_inserter(report_->lines));
    if (transaction_.named.empty()) return;
    report_->next.emplace_back("The transaction", shell_line(call().words));
  }

  [[nodiscard]] process::Call call() const {
    return dialect_of(before_.manager).transaction(before_, transaction_.named, false);
  }

  /// A package stays in place although its script has failed, so running `pin` again would not run that.
  /// True if there is such a script.
  bool report_failed_scripts(const std::string& printed) {
    bool any = false;
    for (const auto& [name, move] : transaction_.moves) {
      if (!says_that_script_failed(printed, name, move.to)) continue;
      any = true;
      report_->lines.push_back(package_line(Verdict::Unknown, name,
                                            "its files are in place, but its script that sets it up failed"));
      report_->next.emplace_back("To run that script again, once its cause is mended",
                                 shell_line(reinstall_command(before_.manager, name)));
    }
    return any;
  }

  /// Reports what the database says happened, whatever was rehearsed.
  void report_moves(const Database& after) {
    std::set<std::string> names;
    for (const auto* releases : {&std::as_const(before_).installed, &after.installed}) {
      for (const auto& [name, release] : *releases) names.insert(name);
    }
    for (const std::string& name : names) {
      const auto [from, to] = std::pair{before_.version_of(name), after.version_of(name)};
      const auto was = before_.installed.find(name);
      const bool finished =
          from != to && was != before_.installed.end() && after.has(name, was->second.front().version);
      if (targets_.contains(name) || transaction_.moves.contains(name) || finished) {
        if (!to.empty()) report_->lines.push_back(moved(name, from, to, targets_.contains(name)));
      } else if (from != to) {
        report_->lines.push_back(
            package_line(Verdict::Changed, name,
                         fmt::format("it is now {}, which was not planned", to.empty() ? "gone" : to)));
      }
    }
  }

  Result<> transact() {
    Result<std::string> ran = transaction_.named.empty() ? "" : run_manager(call());
    // dpkg outlives an apt that was killed at the timeout.
    if (!ran && !wait_for_database(node_->root, before_.manager, Deadline{options_->timeout}))
      ran.error().cause += "; the database is still locked";
    const Database after = TRY(pkgdb::read_database(node_->root, before_.manager));
    untouched_ = after.installed == before_.installed && !after.interrupted;

    report_moves(after);
    // For such a script rpm 4 only warns, and rpm 6 fails although it has moved everything.
    if (!report_failed_scripts(ran ? *ran : ran.error().cause) && !ran) return Failure{ran.error()};
    for (const auto& [name, version] : targets_) {
      if (after.has(name, version)) continue;
      if (!ran) return Failure{ran.error()};
      return fail(Errc::System, fmt::format("cannot pin {}={}", name, version),
                  fmt::format("after the transaction, the database has '{}'", after.version_of(name)));
    }
    if (!ran) log::warn(fmt::format("{}: {}", ran.error().what, ran.error().cause));
    return {};
  }

  /// Puts back the holds that apt cleared. If it moved nothing, the record goes back too.
  Failure retreat(Error error) {
    const auto undone = with_state(Mode::Change, [&](const Survey& seen) -> Result<Planned> {
      const auto record = record_in(seen.stored.ledger, request_->name);
      if (!record) return Planned{};
      std::map<std::string, Locks> locks;
      for (const auto& [name, version] : targets_) {
        if (before_.manager == Manager::Apt) locks[name] = before_.locks_of(name);
      }
      return plan_locks(seen, locks, request_->name,
                        untouched_ ? record_in(ledger_, request_->name) : record);
    });
    if (!undone) log::error(undone.error());
    error.remedy = undone && untouched_ ? "no version or pin has changed; mend that, then run this again"
                                        : "mend that, then run this again, which finishes the job";
    return Failure{std::move(error)};
  }

  [[nodiscard]] Result<Planned> plan_pinning(const Survey& seen) const {
    const auto record = record_in(seen.stored.ledger, request_->name);
    const auto is_recorded = [&](const auto& target) {
      const auto pin = record->pins->packages.find(target.first);
      return pin != record->pins->packages.end() && pin->second.version == target.second;
    };
    if (!record || !record->pins || !std::ranges::all_of(targets_, is_recorded)) {
      return fail(Errc::System, "cannot pin the packages, which have moved",
                  "another run has changed or uninstalled " + request_->name, "run this again");
    }
    const Database now = TRY(Result<Database>{seen.packages.at(request_->name)});
    // Somebody may have set a lock during the transaction. It is recorded before it is displaced.
    if (const Manifest ahead = record_ahead(seen.stored.ledger, request_->name, node_->dirs, now, targets_);
        ahead != *record) {
      Planned first = TRY(plan_locks(seen, {}, request_->name, ahead));
      first.again = true;
      return first;
    }
    FinishedPins finished = finished_pins(*record, now, targets_);
    Planned planned = TRY(plan_locks(seen, finished.locks, request_->name, finished.record));
    planned.report.lines =
        finished_pins(*record, before_, targets_).lines;  // apt has cleared its holds meanwhile.
    return planned;
  }

  Driver* driver_;
  const Node* node_;
  const RunOptions* options_;
  const PinRequest* request_;
  Report* report_;
  Ledger ledger_;  ///< As it was at the start, like `before_`.
  Database before_;
  Versions targets_;
  Transaction transaction_;
  bool untouched_ = false;
};

}  // namespace

Report pin(const RunOptions& options, const PinRequest& request) {
  return run_command(options, "pin", request.name, [&](Driver& driver) -> Result<> {
    TRY(check_name(request.name));
    const Versions wishes = TRY(parse_wishes(request.packages));
    const Manager manager = TRY(choose_manager(driver.node->root, request.manager));
    return Pinner{driver, request}.run(manager, wishes);
  });
}

}  // namespace hosthook::packages
