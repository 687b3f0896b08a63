#include "cluster/repair.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cluster/outsiders.hpp"
#include "doctor/answer.hpp"

namespace hosthook::cluster {
namespace {

/// Pods that start and lose their traffic are no better than pods that wait, and the reverse holds too. Where
/// the first probe could not be run, only a finding can show that pods failed already.
bool got_worse(const NodeRow& before, const NodeRow& after) {
  const Probe first = before.probe.value_or(Probe{});
  const Probe second = after.probe.value_or(Probe{});
  const bool known_to_fail = hosthook::doctor::worst_harm(before.lines) >= Harm::NoTraffic;
  if (first.outcome == Probe::Outcome::NotRun && known_to_fail) return false;
  return second.failed() && second.outcome != first.outcome;
}

class CheckedRepair {
 public:
  CheckedRepair(Session& session, const WorkerSettings& worker, const DoctorTask& task, Probes& probes,
                Report& report)
      : session_{&session}, worker_{&worker}, task_{&task}, probes_{&probes}, report_{&report} {}

  Result<> run(std::vector<NodeInfo> nodes) {
    std::erase_if(nodes, [&](const NodeInfo& node) { return !needs_repair(row_of(node.name)); });
    if (nodes.empty()) return {};
    const Duration time_to_undo = std::min<Duration>(std::chrono::seconds{30}, session_->options.timeout / 6);
    // A repair starts only while there is time to check it, too.
    const auto must_stop = [&] { return !worsened_.empty() || session_->deadline.left() < 2 * time_to_undo; };
    const FanOut work{.worker = *worker_,
                      .task_for = [this](const NodeInfo& node) { return task_for(row_of(node.name)); },
                      .follow_up = [this](NodeRow& row) { return check(row); },
                      .must_stop = must_stop,
                      .canary_first = true,
                      .reserve = time_to_undo};
    std::vector<NodeRow> rows;
    auto result = fan_out(*session_, work, nodes, rows);
    for (NodeRow& row : rows) take_result(std::move(row));
    probes_->clear_up();
    std::erase_if(nodes, [&](const NodeInfo& node) { return !worsened_.contains(node.name); });
    return nodes.empty() ? result : undo(nodes);
  }

 private:
  NodeRow& row_of(const std::string& node) {
    return *std::ranges::find(report_->node_rows(), node, &NodeRow::node);
  }

  bool needs_repair(const NodeRow& row) {
    const auto is_automatic = [](const Line& line) {
      return line.finding && line.finding->repair == Repair::Automatic;
    };
    return std::ranges::any_of(row.lines, is_automatic) || !task_for(row).departed.empty();
  }

  /// A product that only wraps the node's network, or is chained to it, has departed if pods fail, its agent
  /// does not run, and the cluster has no pod of it for this node. That is asked anew just before the repair.
  DoctorTask task_for(const NodeRow& row) {
    DoctorTask task = *task_;
    if (!row.probe || !row.probe->failed()) return task;
    for (const Line& line : row.lines) {
      if (!line.finding || line.finding->repair != Repair::IfDeparted) continue;
      const std::string& product = line.finding->product;
      const auto present = has_a_pod_on(*session_, product, row.node);
      if (present == false) task.departed.push_back(product);
      if (present || !undecided_.insert(product).second) continue;
      report_->warnings.push_back(
          fmt::format("{} stays, since hosthook cannot tell whether it still has a pod; hosthook needs the "
                      "right to list pods in every namespace: {}",
                      product, present.error().cause));
    }
    return task;
  }

  bool check(NodeRow& row) {
    const NodeRow& before = row_of(row.node);
    const bool had_no_network = before.probe && before.probe->outcome == Probe::Outcome::NoNetwork;
    if (!probes_->check(row, had_no_network ? kWaitForNetworkAfterAFailure : kWaitForNetwork)) return false;
    if (got_worse(before, row)) {
      row.outcome = NodeRow::Outcome::Failed;
      worsened_[row.node] = before;
    }
    return true;
  }

  /// A node that was not repaired keeps its findings and its probe.
  void take_result(NodeRow row) {
    NodeRow& shown = row_of(row.node);
    if (probes_->is_under_way(row.node)) {
      row.outcome = NodeRow::Outcome::Attention;
      row.detail += "; the repair was not checked";
    }
    if (row.did_its_task() || worsened_.contains(row.node)) {
      shown = std::move(row);
      return;
    }
    const bool failed = row.outcome == NodeRow::Outcome::Failed;
    if (failed) shown.outcome = row.outcome;
    shown.set_aside_id = row.set_aside_id;
    shown.detail +=
        "; it was not repaired: " +
        (failed || worsened_.empty() ? row.detail : "the run stopped before it reached this node");
  }

  /// Gives each node that got worse its files back, and probes it once more.
  Result<> undo(std::vector<NodeInfo> nodes) {
    const std::string first = nodes.front().name;
    const std::string harm = row_of(first).probe.value_or(Probe{}).detail;
    for (const NodeInfo& node : nodes)
      row_of(node.name).detail = "the repair made it worse, and cannot be undone, since it set nothing aside";
    std::erase_if(nodes, [&](const NodeInfo& node) { return row_of(node.name).set_aside_id.empty(); });
    const FanOut work{
        .worker = *worker_,
        .task_for = [this](const NodeInfo& /*node*/) { return RestoreTask{.id = task_->set_aside_id}; },
        .follow_up = [this](NodeRow& row) { return probes_->check(row); },
        .despite_signals = true,
        .reserve = std::chrono::seconds{3}};
    std::vector<NodeRow> rows;
    static_cast<void>(fan_out(*session_, work, nodes, rows));  // Each row says how it went.
    probes_->clear_up();
    for (const NodeRow& row : rows) take_result_of_undoing(row);
    return fail(Errc::System, fmt::format("the repair made {} worse, so the run stopped", first),
                fmt::format("after the repair of {}, {}", first, harm),
                "mend that node by hand, or give --only the checks whose repairs you want");
  }

  void take_result_of_undoing(const NodeRow& restoring) {
    NodeRow& row = row_of(restoring.node);
    const bool is_restored = restoring.did_its_task() && restoring.lines.empty();
    // A worker that had to plan again has set files aside under a second id.
    if (is_restored && row.set_aside_id == task_->set_aside_id) {
      row.lines = worsened_.at(row.node).lines;
      row.probe = restoring.probe;
      row.set_aside_id.clear();
      row.detail = "the repair made it worse, and was undone";
      return;
    }
    row.detail = is_restored ? "the repair made it worse, and was only partly undone"
                             : "the repair made it worse, and could not be undone: " + restoring.detail;
    report_->next.emplace_back(
        "To undo the repair of " + row.node,
        session_->command_line(with_settings({"restore", row.set_aside_id, "--node=" + row.node}, *worker_)));
  }

  Session* session_;
  const WorkerSettings* worker_;
  const DoctorTask* task_;
  Probes* probes_;
  Report* report_;
  std::map<std::string, NodeRow> worsened_;  ///< Each with its row from before the repair.
  std::set<std::string> undecided_;          ///< The products whose pods could not be listed.
};

}  // namespace

Result<> repair_nodes(Session& session, const WorkerSettings& worker, const DoctorTask& task,
                      const std::vector<NodeInfo>& nodes, Probes& probes, Report& report) {
  return CheckedRepair{session, worker, task, probes, report}.run(nodes);
}

}  // namespace hosthook::cluster
