#include "cluster/coordinator.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/deferred.hpp"
#include "cluster/node_marks.hpp"
#include "cluster/probe.hpp"

namespace hosthook::cluster {

Coordinator::Coordinator(Session& session, const Subject& subject, Report& report)
    : session_{&session},
      subject_{&subject},
      report_{&report},
      writers_{session},
      adoption_{adoption_for(subject.target.recipe, subject.target.worker)},
      set_aside_id_{subject.set_aside_id.empty() ? new_set_aside_id(subject.name) : subject.set_aside_id} {}

UninstallTask Coordinator::task_for(const NodeInfo& node) {
  return {.name = subject_->name,
          .recipe = adoption_.text,
          .no_adopt = !subject_->outsiders.empty(),
          .writer_namespace = subject_->namespace_name,
          .stopped_writers = writers_.met(node.name),
          .installed_before = started_,
          .set_aside_id = set_aside_id_,
          .live_pods = roll_call_ ? roll_call_->live_on(node.name) : std::nullopt};
}

FanOut Coordinator::work() {
  return {.name = subject_->name,
          .worker = subject_->target.worker,
          .owners = subject_->owners,
          .make_ready = [this](const NodeInfo& node) { return writers_.stop(node.name); },
          .task_for = [this](const NodeInfo& node) { return task_for(node); },
          .reserve = std::chrono::seconds{10}};
}

Result<> Coordinator::check_workers(const NodeInfo& node) {
  const Options& options = session_->options;
  for (const std::string& namespace_name : std::set{options.namespace_name, options.deferred_namespace})
    TRY(check_admission(*session_, namespace_name, worker_pod(*session_, work(), node)));
  return {};
}

const Result<RollCall>& Coordinator::call_roll(const std::vector<NodeInfo>& nodes, bool is_every_node) {
  return roll_call_ = RollCall::take(*session_, nodes, is_every_node);
}

void Coordinator::warn_if_pods_were_unknown() {
  const auto holds_files = [](const NodeRow& row) {
    return std::ranges::count(row.lines, Verdict::Held, &Line::verdict) != 0;
  };
  if (roll_call_ || std::ranges::none_of(report_->node_rows(), holds_files)) return;
  const Error& error = roll_call_.error();
  report_->warnings.push_back(fmt::format(
      "some files may be held for pods that no longer exist, since the pods could not be listed; {}: {}; {}",
      error.what, error.cause, error.remedy));
}

Result<> Coordinator::preview(const std::vector<NodeInfo>& nodes) {
  if (subject_->target.worker.host_network)
    report_->warnings.emplace_back(
        "the links, routes and firewall rules that the recipe names would be removed, and cannot be "
        "restored");
  auto result = look(nodes, report_->node_rows());
  report_leaves();
  warn_if_pods_were_unknown();
  return result;
}

Result<> Coordinator::look(const std::vector<NodeInfo>& nodes, std::vector<NodeRow>& rows) {
  FanOut dry = work();
  dry.make_ready = nullptr;
  dry.task_for = [this](const NodeInfo& node) {
    UninstallTask task = task_for(node);
    task.installed_before.clear();  // It would wait for the writer to stop.
    task.dry_run = true;
    return task;
  };
  dry.follow_up = [](NodeRow& row) {
    // What would be held is part of the plan. What could not be read is not (rule 10).
    const bool may_have_unknowns =
        row.is_cut_off || std::ranges::count(row.lines, Verdict::Unknown, &Line::verdict) != 0;
    if (row.outcome == NodeRow::Outcome::Done || !may_have_unknowns) row.outcome = NodeRow::Outcome::Planned;
    if (row.old_worker) {
      row.lines.clear();
      row.detail = "it would be cleaned; to see what it would lose, give a newer --image than the add-on's";
    }
    return true;
  };
  return fan_out(*session_, dry, nodes, rows);
}

void Coordinator::report_leaves() {
  report_->add_leaves(adoption_.leaves);
  for (const NodeRow& row : report_->node_rows()) report_->add_leaves(row.leaves);
  report_->add_leaves(recipe_in_pod(subject_->target.installed).leaves);
}

Result<> Coordinator::take_over(const std::vector<WriterSet>& to_delete) {
  for (const WriterSet& set : subject_->target.writers) {
    if (std::ranges::count(to_delete, set) == 0) {
      TRY(writers_.watch(set));
    } else if (TRY(writers_.detach(set, subject_->owners))) {
      report_->cluster_body().deleted_daemon_sets.push_back(set.full_name());
    }
  }
  if (!to_delete.empty()) started_ = utc_now();
  return {};
}

Result<> Coordinator::check_that_none_returned() {
  next_look_ = Deadline{std::chrono::seconds{1}};
  const auto returned = TRY(writers_.find_returned());
  if (!returned) return {};
  for (NodeRow& row : report_->node_rows()) {
    if (!row.did_its_task()) continue;
    row.outcome = NodeRow::Outcome::Unknown;
    row.detail += "; but the DaemonSet has come back, and will install again";
  }
  return fail(Errc::System, "cannot finish the uninstall",
              fmt::format("the DaemonSet {} was deleted, and has come back", returned->full_name()),
              "something applies it again, such as a GitOps controller; remove it there, then run again");
}

Result<> Coordinator::clean(const FanOut& work, const std::vector<NodeInfo>& nodes) {
  auto result = fan_out(*session_, work, nodes, report_->node_rows());
  report_leaves();
  for (NodeRow& row : report_->node_rows()) {
    if (row.outcome != NodeRow::Outcome::Done || subject_->outsiders.empty()) continue;
    row.outcome =
        NodeRow::Outcome::Attention;  // What nobody recorded is still there, and may be the release's.
    row.detail += "; " + subject_->why_not_adopted();
  }
  warn_if_pods_were_unknown();
  TRY(std::move(result));
  TRY(check_that_none_returned());
  std::set<std::string> unselected;
  for (const NodeInfo& node : nodes) {
    const bool was_named = !session_->options.nodes.empty();
    if (!was_named && (node.unselected || subject_->target.unselected.contains(node.name)))
      unselected.insert(node.name);
  }
  drop_node_marks(*session_, subject_->node_marks, unselected, *report_);
  return {};
}

Result<> Coordinator::clean_after_canary(const std::vector<NodeInfo>& nodes) {
  FanOut careful = work();
  careful.canary_first = true;
  careful.reserve_per_node = std::chrono::milliseconds{20};  // To defer it.
  careful.watch_over = [this] { return next_look_.passed() ? check_that_none_returned() : Result<>{}; };
  if (session_->options.no_probe) return clean(careful, nodes);

  CanaryProbe canary{*session_, subject_->target.worker, subject_->owners};
  careful.follow_up = [&](const NodeRow& row) {
    canary.note_cleaned(row);
    return true;
  };
  auto result = clean(careful, nodes);
  canary.finish(*report_);
  return result;
}

Result<> Coordinator::clean_vacated(const std::vector<NodeInfo>& nodes) {
  TRY(take_over({}));
  FanOut all = work();
  all.task_for = [this](const NodeInfo& node) {
    UninstallTask task = task_for(node);
    task.changed_before = started_;  // The DaemonSet may come to this node again at any moment.
    return task;
  };
  return clean(all, nodes);
}

Result<std::vector<Owner>> Coordinator::defer_the_rest(const std::vector<NodeInfo>& nodes) {
  Deferrer deferrer{*session_, subject_->target.worker};
  std::vector<Owner> jobs;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    NodeRow& row = report_->node_rows()[index];
    if (row.outcome != NodeRow::Outcome::Unknown || row.gone) continue;
    if (!TRY(writers_.stop(row.node)).leave_because.empty()) continue;
    UninstallTask task = task_for(nodes[index]);
    // A node that comes back has yet to take down the pods that were deleted meanwhile.
    task.live_pods.reset();
    // A writer that can hear us gets its grace period before what it writes counts as newer.
    task.changed_before = utc_time(std::time(nullptr) + (nodes[index].reachable ? 60 : 0));
    jobs.push_back(TRY(deferrer.defer(task, nodes[index])));
    row.outcome = NodeRow::Outcome::Deferred;
    row.detail += fmt::format("; job/{} will clean it later", jobs.back().name);
  }
  TRY(writers_.finish());
  return jobs;
}

void Coordinator::drop_needless_jobs(const std::vector<Owner>& new_jobs) {
  drop_earlier_jobs(*session_, UninstallScope::of(task_for({}), subject_->target.worker),
                    report_->node_rows(), new_jobs);
}

}  // namespace hosthook::cluster
