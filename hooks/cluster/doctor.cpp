// `cluster doctor`. It examines each node and tries a pod there. With `--fix` it then repairs the nodes that
// have findings, one of them first, and tries a pod again. A repair that makes a node worse is undone.

#include "doctor/doctor.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/doctor_answer.hpp"
#include "cluster/fan_out.hpp"
#include "cluster/preflight.hpp"
#include "cluster/probe.hpp"

namespace hosthook::cluster {
namespace {

/// A worker of 0.1.0 says so only in words.
bool is_repairable(const Line& line) {
  return line.finding &&
         (line.finding->repair == Repair::Automatic || line.finding->fix.starts_with("doctor --fix"));
}

/// Pods that start and lose their traffic are no better than pods that wait, and the reverse holds too.
bool got_worse(const Probe& before, const Probe& after) {
  return after.failed() && before.outcome != Probe::Outcome::NotRun && before.outcome != after.outcome;
}

class ClusterDoctor {
 public:
  ClusterDoctor(Session& session, WorkerSettings worker, DoctorTask task, Report& report)
      : session_{&session},
        worker_{std::move(worker)},
        task_{std::move(task)},
        report_{&report},
        probes_{session, worker_} {}

  Result<> run() {
    nodes_ = TRY(session_->nodes());
    TRY(check_admission(*session_, session_->options.namespace_name,
                        worker_pod(*session_, work_for(task_), nodes_.front())));
    const bool probing = !session_->options.no_probe && !task_.dry_run;
    auto result =
        probing ? examine_and_probe() : fan_out(*session_, work_for(task_), nodes_, report_->node_rows());
    probes_.add_warnings_to(*report_);
    advise_on_restoring(*session_, worker_, *report_);
    report_->answer = answer_for(*session_, worker_, task_, report_->node_rows());
    return result;
  }

 private:
  [[nodiscard]] FanOut work_for(const Task& task) const {
    return {.worker = worker_,
            .task_for = [task](const NodeInfo& /*node*/) { return task; },
            .canary_first = changes_node(task),
            .reserve = std::chrono::seconds{5}};
  }

  NodeRow& row_of(const std::string& node) {
    return *std::ranges::find(report_->node_rows(), node, &NodeRow::node);
  }

  Result<> examine_and_probe() {
    FanOut look = work_for(DoctorTask{.only = task_.only});
    look.follow_up = [this](NodeRow& row) { return probes_.check(row); };
    auto looked = fan_out(*session_, look, nodes_, report_->node_rows());
    probes_.clear_up();
    // A few nodes whose workers failed do not keep the others from being repaired.
    const auto failures =
        std::ranges::count(report_->node_rows(), NodeRow::Outcome::Failed, &NodeRow::outcome);
    const bool can_go_on = looked || (looked.error().code == Errc::System && failures > 0 &&
                                      static_cast<std::size_t>(failures) < session_->options.max_failures);
    if (task_.fix && can_go_on) TRY(repair());
    return looked;
  }

  /// The products that only wrap this node's network or are chained to it, and that are surely gone: pods
  /// fail, the agent does not run, and the cluster has no pod of the product here that could bring it back.
  std::vector<std::string> departed_from(const NodeRow& row) {
    std::vector<std::string> departed;
    if (!row.probe || !row.probe->failed()) return departed;
    for (const Line& line : row.lines) {
      if (!line.finding || line.finding->repair != Repair::IfDeparted) continue;
      const std::string& product = line.finding->product;
      const auto present = has_a_pod_on(*session_, product, row.node);
      if (present == false) departed.push_back(product);
      if (present) continue;
      report_->warnings.push_back(fmt::format(
          "{} stays on {}, since we cannot tell whether it has a pod there; that takes the right to list "
          "pods in every namespace: {}",
          product, row.node, present.error().cause));
    }
    return departed;
  }

  Result<> repair() {
    std::map<std::string, DoctorTask> tasks;
    std::vector<NodeInfo> patients;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const NodeRow& row = report_->node_rows()[index];
      DoctorTask task = task_;
      task.departed = departed_from(row);
      if (task.departed.empty() && std::ranges::none_of(row.lines, is_repairable)) continue;
      tasks[row.node] = std::move(task);
      patients.push_back(nodes_[index]);
    }
    if (patients.empty()) return {};

    FanOut work = work_for(task_);
    work.task_for = [&](const NodeInfo& node) { return tasks.at(node.name); };
    work.follow_up = [this](NodeRow& row) { return check_repair(row); };
    work.must_stop = [this] { return !worsened_.empty(); };
    work.reserve = std::chrono::seconds{30};  // To undo in.
    std::vector<NodeRow> rows;
    auto result = fan_out(*session_, work, patients, rows);
    for (NodeRow& row : rows) {
      NodeRow& earlier = row_of(row.node);
      if (row.outcome == NodeRow::Outcome::Untouched) {
        earlier.detail += "; the run stopped before it was repaired";
      } else {
        earlier = std::move(row);
      }
    }
    if (!worsened_.empty()) result = undo();
    probes_.clear_up();
    return result;
  }

  bool check_repair(NodeRow& row) {
    if (!probes_.check(row)) return false;
    const Probe before = row_of(row.node).probe.value_or(Probe{});
    if (row.set_aside_id.empty() || !got_worse(before, row.probe.value_or(Probe{}))) return true;
    row.outcome = NodeRow::Outcome::Failed;
    worsened_[row.node] = row_of(row.node);
    return true;
  }

  /// Gives each node that got worse its files back, and with them the row that it had before.
  Result<> undo() {
    std::vector<NodeInfo> nodes = nodes_;
    std::erase_if(nodes, [&](const NodeInfo& node) { return !worsened_.contains(node.name); });
    const std::string first = nodes.front().name;
    const std::string harm = row_of(first).probe.value_or(Probe{}).detail;
    FanOut work = work_for(RestoreTask{.id = task_.set_aside_id});
    work.canary_first = false;
    std::vector<NodeRow> rows;
    static_cast<void>(fan_out(*session_, work, nodes, rows));  // Each row says how it went.
    for (const NodeRow& restoring : rows) {
      NodeRow& row = row_of(restoring.node);
      const bool undone = restoring.outcome == NodeRow::Outcome::Done;
      if (undone) row = worsened_.at(restoring.node);
      row.outcome = NodeRow::Outcome::Failed;
      row.detail = undone ? "the repair made it worse, and was undone"
                          : "the repair made it worse, and could not be undone: " + restoring.detail;
    }
    return fail(Errc::System, fmt::format("the repair made {} worse, so the run stopped", first),
                fmt::format("after it, {}", harm),
                "mend that node by hand, or give --only the checks whose repairs you want");
  }

  Session* session_;
  WorkerSettings worker_;
  DoctorTask task_;
  Report* report_;
  Probes probes_;
  std::vector<NodeInfo> nodes_;
  std::map<std::string, NodeRow> worsened_;  ///< Each with its row from before the repair.
};

}  // namespace

Report doctor(const Options& options, bool fix, const std::vector<std::string>& only) {
  return run_session(options, "doctor", "", [&](Session& session, Report& report) -> Result<> {
    TRY(hosthook::doctor::check_request({.only = only}));
    session.options.worker.whole_host = true;  // A config may name a file anywhere.
    const DoctorTask task{.fix = fix,
                          .dry_run = options.dry_run,
                          .only = only,
                          .set_aside_id = compact_time(utc_now()) + "-doctor"};
    return ClusterDoctor{session, TRY(prepare_workers(session, {.may_discover = true})), task, report}.run();
  });
}

}  // namespace hosthook::cluster
