#include "cluster/fan_out.hpp"

#include <algorithm>
#include <list>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "cluster/node_result.hpp"
#include "cluster/pod_watch.hpp"
#include "cluster/preflight.hpp"
#include "host/process.hpp"

namespace hosthook::cluster {
namespace {

using namespace std::chrono_literals;
using Outcome = NodeRow::Outcome;

/// How often a slow node is checked for having gone away.
constexpr Duration kNodeCheckInterval = 10s;

class Run {
 public:
  Run(Session& session, const FanOut& work, const std::vector<NodeInfo>& nodes, std::vector<NodeRow>& rows)
      : session_{&session},
        work_{&work},
        nodes_{&nodes},
        rows_{&rows},
        workers_{session.api, session.core("pods"), "hosthook/run=" + session.run},
        end_{session.deadline.left() - std::min(work.reserve, session.deadline.left() / 2)},
        canary_passed_{!work.canary_first} {
    for (const NodeInfo& node : nodes) {
      rows.push_back({.node = node.name,
                      .outcome = node.reachable ? Outcome::Untouched : Outcome::Unknown,
                      .detail = node.reachable ? "the run stopped before it" : kUnreachable});
    }
  }

  Result<> run() {
    auto result = workers_.start().and_then([this] { return drive(); });
    log::progress("");
    for (Visit& visit : active_) {
      if (visit.worker_is_done) continue;
      visit.row->outcome = Outcome::Unknown;
      visit.row->detail = "the run ended before its worker did";
      // If the API server is gone, asking it again for each would only use up the time.
      if (result || result.error().code != Errc::Unavailable) static_cast<void>(remove_worker(visit));
    }
    TRY(std::move(result));
    return conclude();
  }

 private:
  /// A node whose writers are stopping, or whose worker runs.
  struct Visit {
    const NodeInfo* node;
    NodeRow* row;
    Deadline give_up;
    Deadline next_node_check{kNodeCheckInterval};
    std::string pod;  ///< Once it is created.
    bool pod_was_seen = false;
    bool worker_is_done = false;  ///< Its row is filled in, and only the follow-up remains.
    std::string state = "its writer did not stop";
  };

  Result<> drive() {
    while (!end_.passed()) {
      if (process::stop_requested() && !work_->despite_signals && !std::exchange(interrupted_, true))
        end_ = Deadline{std::min(end_.left(), kNodeCheckInterval)};
      begin_visits();
      if (active_.empty()) break;
      for (auto visit = active_.begin(); visit != active_.end();) {
        const bool finished = TRY(attend_to(*visit));
        visit = finished ? active_.erase(visit) : std::next(visit);
      }
      log::progress(fmt::format("{} of {} finished, {} under way, {} failed", finished_,
                                counted(nodes_->size(), "node"), active_.size(), failures_));
      end_.sleep(25ms);
    }
    return {};
  }

  [[nodiscard]] bool halted() const {
    return interrupted_ || (work_->must_stop && work_->must_stop()) ||
           (work_->canary_first && failures_ >= (canary_passed_ ? session_->options.max_failures : 1));
  }

  void begin_visits() {
    const std::size_t room = canary_passed_ ? session_->options.parallel : 1;
    for (; !halted() && active_.size() < room && next_ < nodes_->size(); ++next_) {
      if (!(*nodes_)[next_].reachable) continue;
      active_.push_back({.node = &(*nodes_)[next_],
                         .row = &(*rows_)[next_],
                         .give_up = Deadline{session_->options.node_timeout}});
    }
  }

  static std::optional<NodeRow> failed(std::string why) {
    return NodeRow{.outcome = Outcome::Failed, .detail = std::move(why)};
  }

  /// Returns the node's row once it has one.
  Result<std::optional<NodeRow>> advance(Visit& visit) {
    auto row = TRY(visit.pod.empty() ? start_worker(visit) : check_worker(visit));
    if (row || (!visit.next_node_check.passed() && !visit.give_up.passed())) return row;
    visit.next_node_check = Deadline{kNodeCheckInterval};
    const auto node = TRY(session_->api.get({.plural = "nodes"}, visit.node->name));
    if (!node) return NodeRow{.outcome = Outcome::Unknown, .detail = "it has left the cluster", .gone = true};
    if (!NodeInfo::of(*node).reachable) return NodeRow{.outcome = Outcome::Unknown, .detail = kUnreachable};
    if (!visit.give_up.passed()) return std::nullopt;
    return failed(fmt::format("after {} s, {}", session_->options.node_timeout / 1s, visit.state));
  }

  Result<std::optional<NodeRow>> start_worker(Visit& visit) {
    if (work_->make_ready && !TRY(work_->make_ready(*visit.node))) return std::nullopt;
    const auto created =
        session_->api.create(session_->core("pods"), worker_pod(*session_, *work_, *visit.node));
    if (!created && created.error().code == Errc::Unavailable) return Failure{created.error()};
    if (!created) return failed("its worker was refused: " + created.error().cause);
    visit.pod = string_at(*created, "/metadata/name");
    visit.state = "its worker had not started";
    return std::nullopt;
  }

  Result<std::optional<NodeRow>> check_worker(Visit& visit) {
    const auto pods = TRY(workers_.on(visit.node->name));
    if (pods.empty()) return visit.pod_was_seen ? failed("something deleted its worker") : std::nullopt;
    visit.pod_was_seen = true;
    const Pod& pod = pods.front();
    if (pod.turned_away)
      return NodeRow{.outcome = Outcome::Unknown,
                     .detail = "its kubelet turned the worker away: " + pod.message};
    if (pod.exit_code) return result_of(pod, *pod.exit_code);
    if (pod.ended || pod.will_not_start())
      return failed(fmt::format("its worker cannot start: {} {}", pod.waiting_reason, pod.message));
    visit.state = pod.waiting_reason.empty() ? "its worker had not finished"
                                             : fmt::format("its worker was in {}; see the events of pod/{}",
                                                           pod.waiting_reason, pod.name);
    return std::nullopt;
  }

  NodeRow result_of(const Pod& pod, int exit_code) {
    auto [row, omitted] = read_termination_message(pod.message, exit_code);
    if (omitted == 0) return row;
    if (auto lines =
            read_worker_log(session_->api.log_of(session_->options.namespace_name, pod.name).value_or(""))) {
      row.lines = *std::move(lines);
    } else {
      row.detail += fmt::format("; hosthook status on the node shows {} more", counted(omitted, "path"));
    }
    return row;
  }

  Result<> remove_worker(const Visit& visit) {
    return visit.pod.empty() ? Result<>{} : session_->api.remove(session_->core("pods"), visit.pod);
  }

  /// Tells whether the visit is over.
  Result<bool> attend_to(Visit& visit) {
    NodeRow& row = *visit.row;
    if (!visit.worker_is_done) {
      auto result = TRY(advance(visit));
      if (!result) return false;
      TRY(remove_worker(visit));
      row = *std::move(result);
      row.node = visit.node->name;
      visit.worker_is_done = true;
      visit.state = "its worker had finished, but the check after that had not";
    }
    if (row.did_its_task() && work_->follow_up && !work_->follow_up(row)) return false;
    ++finished_;
    if (row.outcome == Outcome::Failed && failures_++ == 0) first_failure_ = row.node + ": " + row.detail;
    canary_passed_ = canary_passed_ || row.did_its_task();
    return true;
  }

  Result<> conclude() {
    if (interrupted_)
      return fail(Errc::Interrupted, "the run was stopped", "it got a signal", "run it again to continue");
    if (failures_ > 0) {
      return fail(Errc::System,
                  canary_passed_ ? counted(failures_, "node") + " failed"
                                 : "the first node failed, so no other was touched",
                  first_failure_, "fix that, then run again to continue");
    }
    if (!canary_passed_ && !active_.empty()) {
      return fail(Errc::Timeout, "the first node did not finish, so no other was touched",
                  fmt::format("{}: at the timeout, {}", active_.front().node->name, active_.front().state),
                  "run again to continue");
    }
    for (NodeRow& row : *rows_) {
      if (row.outcome == Outcome::Untouched)
        row = {.node = row.node, .outcome = Outcome::Unknown, .detail = "the time ran out before it"};
    }
    return {};
  }

  Session* session_;
  const FanOut* work_;
  const std::vector<NodeInfo>* nodes_;
  std::vector<NodeRow>* rows_;
  PodWatch workers_;
  Deadline end_;
  bool canary_passed_;  ///< Or the run needs none.
  bool interrupted_ = false;
  std::list<Visit> active_;
  std::size_t next_ = 0;
  std::size_t finished_ = 0;
  std::size_t failures_ = 0;
  std::string first_failure_;
};

}  // namespace

FanOut same_on_each_node(const WorkerSettings& worker, const Task& task, const std::string& name) {
  return {.name = name,
          .worker = worker,
          .task_for = [task](const NodeInfo& /*node*/) { return task; },
          .canary_first = changes_node(task),
          .reserve = 5s};
}

Result<WorkerSettings> prepare_workers(Session& session, const Search& search) {
  TRY(check_permissions(
      session, {{.resource = {.plural = "nodes"}, .verbs = {"list", "get"}},
                {.resource = session.core("pods"), .verbs = {"list", "watch", "create", "delete"}}}));
  return TRY(find_target(session, search)).worker;
}

void advise_on_restoring(const Session& session, const WorkerSettings& worker, Report& report) {
  for (const NodeRow& row : report.node_rows()) {
    if (!row.set_aside_id.empty()) report.set_aside_id = row.set_aside_id;
  }
  if (report.set_aside_id.empty()) return;
  report.next.emplace_back("To put back what was set aside",
                           session.command_line(with_settings({"restore", report.set_aside_id}, worker)));
}

Json worker_pod(const Session& session, const FanOut& work, const NodeInfo& node) {
  const Task task = work.task_for(node);
  const char* role = command_of(task);
  // One run may first look at a node and then change it, and those two workers need different names.
  const std::string unique = sha256_of(node.name + (changes_node(task) ? "" : "/looks")).substr(0, 12);
  const std::string name = fmt::format("hosthook-{}-{}-{}", role, session.run, unique);
  Json pod{{"apiVersion", "v1"},
           {"kind", "Pod"},
           {"metadata", metadata_for(name, role, work.name)},
           {"spec", worker_spec(work.worker, task, node)}};
  pod["metadata"]["labels"]["hosthook/run"] = session.run;
  pod["metadata"]["ownerReferences"] = owner_references(work.owners);
  return pod;
}

Result<> fan_out(Session& session, const FanOut& work, const std::vector<NodeInfo>& nodes,
                 std::vector<NodeRow>& rows) {
  return Run{session, work, nodes, rows}.run();
}

}  // namespace hosthook::cluster
