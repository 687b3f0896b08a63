#include "cluster/fan_out.hpp"

#include <algorithm>
#include <future>
#include <list>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "cluster/node_result.hpp"
#include "cluster/pod.hpp"
#include "cluster/preflight.hpp"
#include "host/process.hpp"
#include "kube/request_pool.hpp"

namespace hosthook::cluster {
namespace {

using namespace std::chrono_literals;
using Outcome = NodeRow::Outcome;

constexpr std::size_t kLeastAtOnce = 50;
/// How often a slow node is checked for having gone away, while no more than `kLeastAtOnce` are under way.
constexpr Duration kNodeCheckInterval = 10s;
/// How long a node that the product does not run on has to take up its worker. It may have no kubelet at all.
constexpr Duration kWaitForKubelet = 10s;

class Run {
 public:
  Run(Session& session, const FanOut& work, const std::vector<NodeInfo>& nodes, std::vector<NodeRow>& rows)
      : session_{&session},
        work_{&work},
        nodes_{&nodes},
        rows_{&rows},
        workers_{session.api, session.core("pods"), "hosthook/run=" + session.run},
        requests_{session.api},
        at_once_{nodes_at_once(session.options, nodes.size())},
        most_reserve_{session.deadline.left() / 2},
        canary_passed_{!work.canary_first} {
    for (const NodeInfo& node : nodes) {
      rows.push_back(
          {.node = node.name,
           .outcome = node.reachable ? Outcome::Untouched : Outcome::Unknown,
           .detail = node.reachable ? "the run stopped before it reached this node" : kUnreachable});
    }
  }

  Result<> run() {
    auto result = workers_.start().and_then([this] { return drive(); });
    log::progress("");
    for (Visit& visit : active_) {
      if (visit.worker_is_done) continue;
      visit.row->outcome = Outcome::Unknown;
      visit.row->detail = "the run ended before its worker did";
    }
    // If the API server is gone, asking it again would only use up the time.
    if (!result && result.error().code == Errc::Unavailable) return result;
    auto removed = remove_last_workers();
    TRY(std::move(result));
    TRY(conclude());
    return removed;
  }

 private:
  /// A node whose writers are stopping, or whose worker runs.
  struct Visit {
    const NodeInfo* node;
    NodeRow* row;
    Deadline give_up;
    Deadline next_node_check;
    std::future<Result<std::string>> creating;  ///< The pod's name, while the request is under way.
    std::string pod;
    Deadline kubelet_is_late{{}};
    bool pod_was_seen = false;
    bool worker_has_run = false;
    bool worker_is_done = false;  ///< Its row is filled in, and only the follow-up remains.
    std::string state = "the add-on's pod there had not stopped";
  };

  [[nodiscard]] bool time_is_up() const {
    const auto unfinished = static_cast<Duration::rep>(nodes_->size() - finished_);
    const Duration reserve = std::min(work_->reserve + (unfinished * work_->reserve_per_node), most_reserve_);
    return session_->deadline.left() <= reserve || (interrupted_ && interrupted_->passed());
  }

  Result<> drive() {
    while (!time_is_up()) {
      if (process::stop_requested() && !work_->despite_signals && !interrupted_) interrupted_.emplace(10s);
      TRY(requests_.health());
      if (work_->watch_over) TRY(work_->watch_over());
      begin_visits();
      if (active_.empty()) break;
      for (auto visit = active_.begin(); visit != active_.end();) {
        const bool finished = TRY(attend_to(*visit));
        visit = finished ? active_.erase(visit) : std::next(visit);
      }
      log::progress(fmt::format("{} of {} finished, {} under way, {} failed", finished_,
                                counted(nodes_->size(), "node"), active_.size(), failures_));
      session_->deadline.sleep(25ms);
    }
    return {};
  }

  [[nodiscard]] bool halted() const {
    return interrupted_ || (work_->must_stop && work_->must_stop()) ||
           (work_->canary_first && failures_ >= (canary_passed_ ? session_->options.max_failures : 1));
  }

  /// With more nodes under way each is checked less often, so that a slow API server is not slowed further.
  [[nodiscard]] Deadline next_node_check() const {
    return Deadline{kNodeCheckInterval *
                    std::max<Duration::rep>(1, static_cast<Duration::rep>(at_once_ / kLeastAtOnce))};
  }

  void begin_visits() {
    const std::size_t room = canary_passed_ ? at_once_ : 1;
    for (; !halted() && active_.size() < room && next_ < nodes_->size(); ++next_) {
      if (!(*nodes_)[next_].reachable) continue;
      active_.push_back({.node = &(*nodes_)[next_],
                         .row = &(*rows_)[next_],
                         .give_up = Deadline{session_->options.node_timeout},
                         .next_node_check = next_node_check()});
    }
  }

  static std::optional<NodeRow> failed(std::string why) {
    return NodeRow{.outcome = Outcome::Failed, .detail = std::move(why)};
  }

  /// Returns the node's row once it has one.
  Result<std::optional<NodeRow>> advance(Visit& visit) {
    if (visit.creating.valid()) return await_creation(visit);
    auto row = TRY(visit.pod.empty() ? start_worker(visit) : check_worker(visit));
    if (row || visit.creating.valid() || (!visit.next_node_check.passed() && !visit.give_up.passed()))
      return row;
    visit.next_node_check = next_node_check();
    const auto node = TRY(session_->api.get({.plural = "nodes"}, visit.node->name));
    if (!node) return NodeRow{.outcome = Outcome::Unknown, .detail = "it has left the cluster", .gone = true};
    if (!NodeInfo::of(*node).reachable) return NodeRow{.outcome = Outcome::Unknown, .detail = kUnreachable};
    if (!visit.give_up.passed()) return std::nullopt;
    return failed(fmt::format("after {} s, {}", session_->options.node_timeout / 1s, visit.state));
  }

  Result<std::optional<NodeRow>> start_worker(Visit& visit) {
    const Readiness node = work_->make_ready ? TRY(work_->make_ready(*visit.node)) : Readiness{.ready = true};
    if (!node.leave_because.empty())
      return NodeRow{.outcome = Outcome::Unknown, .detail = node.leave_because};
    if (!node.ready) return std::nullopt;
    const auto answer = std::make_shared<std::promise<Result<std::string>>>();
    visit.creating = answer->get_future();
    visit.state = "its worker had not started";
    requests_.send([answer, pods = session_->core("pods"),
                    pod = worker_pod(*session_, *work_, *visit.node)](kube::Client& api) -> Result<> {
      answer->set_value(
          api.create(pods, pod).map([](const Json& made) { return string_at(made, "/metadata/name"); }));
      return {};
    });
    return std::nullopt;
  }

  static Result<std::optional<NodeRow>> await_creation(Visit& visit) {
    if (visit.creating.wait_for(0s) != std::future_status::ready) return std::nullopt;
    const auto created = visit.creating.get();
    if (!created && created.error().code == Errc::Unavailable) return Failure{created.error()};
    if (!created) return failed("its worker was refused: " + created.error().cause);
    visit.pod = *created;
    visit.kubelet_is_late = Deadline{kWaitForKubelet};
    return std::nullopt;
  }

  Result<std::optional<NodeRow>> check_worker(Visit& visit) {
    const auto pods = TRY(workers_.in(visit.node->name));
    if (pods.empty()) return visit.pod_was_seen ? failed("something deleted its worker") : std::nullopt;
    visit.pod_was_seen = true;
    const Pod& pod = pods.front();
    if (pod.turned_away)
      return NodeRow{.outcome = Outcome::Unknown,
                     .detail = "its kubelet refused the worker pod: " + pod.message};
    visit.worker_has_run = pod.exit_code || pod.running;
    if (pod.exit_code) return result_of(pod, *pod.exit_code);
    if (pod.ended || pod.will_not_start())
      return failed(fmt::format("its worker cannot start: {} {}", pod.waiting_reason, pod.message));
    if (visit.node->unselected && !pod.taken_up && visit.kubelet_is_late.passed())
      return failed("no kubelet started its worker pod");
    visit.state = pod.waiting_reason.empty() ? "its worker had not finished"
                                             : fmt::format("its worker was in {}; see the events of pod/{}",
                                                           pod.waiting_reason, pod.name);
    return std::nullopt;
  }

  NodeRow result_of(const Pod& pod, int exit_code) {
    auto [row, omitted, listing_sha256] = read_termination_message(pod.message, exit_code);
    if (!listing_sha256.empty() && row.did_its_task())
      return with_listing(std::move(row), pod, listing_sha256);
    if (omitted == 0) return row;
    const std::string log = session_->api.log_of(session_->options.namespace_name, pod.name).value_or("");
    row.is_cut_off = !read_worker_log(log, row);
    if (row.is_cut_off)
      row.detail += fmt::format("; {} of its report cannot be shown, since its worker's log cannot be read",
                                counted(omitted, "line"));
    return row;
  }

  NodeRow with_listing(NodeRow row, const Pod& pod, const std::string& sha256) {
    const auto log = session_->api.log_of(session_->options.namespace_name, pod.name);
    if (!log)
      return {.outcome = Outcome::Unknown, .detail = "its worker's log cannot be read: " + log.error().cause};
    auto listing = read_listing(*log, sha256);
    if (!listing) {
      return {.outcome = Outcome::Unknown,
              .detail =
                  "its worker's log is incomplete; it may be longer than the kubelet's containerLogMaxSize"};
    }
    row.listing = *std::move(listing);
    return row;
  }

  void remove_worker(const Visit& visit) {
    if (visit.pod.empty()) return;
    requests_.send([pods = session_->core("pods"), name = visit.pod](kube::Client& api) {
      return api.remove(pods, name);
    });
  }

  Result<> remove_last_workers() {
    TRY(requests_.finish());
    for (Visit& visit : active_) {
      if (visit.creating.valid()) visit.pod = visit.creating.get().value_or("");
      if (!visit.worker_is_done) remove_worker(visit);
    }
    return requests_.finish();
  }

  /// Tells whether the visit is over.
  Result<bool> attend_to(Visit& visit) {
    NodeRow& row = *visit.row;
    if (!visit.worker_is_done) {
      auto result = TRY(advance(visit));
      if (!result) return false;
      remove_worker(visit);
      row = *std::move(result);
      row.node = visit.node->name;
      visit.worker_is_done = true;
      visit.state = "its worker had finished, but the probe pod had no result yet";
    }
    if (row.did_its_task() && work_->follow_up && !work_->follow_up(row)) return false;
    ++finished_;
    canary_passed_ = canary_passed_ || row.did_its_task();
    if (row.outcome == Outcome::Failed && visit.node->unselected)
      row.outcome = visit.worker_has_run ? Outcome::Attention : Outcome::Skipped;
    if (row.outcome == Outcome::Failed && failures_++ == 0) first_failure_ = row.node + ": " + row.detail;
    return true;
  }

  Result<> conclude() {
    if (interrupted_)
      return fail(Errc::Interrupted, "the run was stopped", "hosthook got a signal to stop",
                  "run it again to continue");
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
        row = {.node = row.node,
               .outcome = Outcome::Unknown,
               .detail = "the time ran out before the run reached this node"};
    }
    return {};
  }

  Session* session_;
  const FanOut* work_;
  const std::vector<NodeInfo>* nodes_;
  std::vector<NodeRow>* rows_;
  PodWatch workers_;
  kube::RequestPool requests_;
  std::size_t at_once_;
  Duration most_reserve_;
  bool canary_passed_;                   ///< Or the run needs none.
  std::optional<Deadline> interrupted_;  ///< After a signal, until when the nodes under way may finish.
  std::list<Visit> active_;
  std::size_t next_ = 0;
  std::size_t finished_ = 0;
  std::size_t failures_ = 0;
  std::string first_failure_;
};

}  // namespace

std::size_t nodes_at_once(const Options& options, std::size_t nodes) {
  return options.parallel != 0 ? options.parallel : std::max(kLeastAtOnce, nodes / 10);
}

FanOut same_on_each_node(const WorkerSettings& worker, const Task& task, const std::string& name) {
  return {.name = name,
          .worker = worker,
          .task_for = [task](const NodeInfo& /*node*/) { return task; },
          .canary_first = changes_node(task),
          .reserve = 5s};
}

Result<WorkerSettings> prepare_workers(Session& session, const Search& search) {
  TRY(check_permissions(session, permissions_for_workers(session)));
  return TRY(find_target(session, search)).worker;
}

void advise_on_restoring(const Session& session, const WorkerSettings& worker, Report& report) {
  std::set<std::string> ids;  // A node that had the run's id already has used another.
  for (const NodeRow& row : report.node_rows()) {
    if (!row.set_aside_id.empty()) ids.insert(row.set_aside_id);
  }
  if (!ids.empty()) report.set_aside_id = *ids.begin();
  for (const std::string& id : ids)
    report.next.emplace_back("To put back what was set aside",
                             session.command_line(with_settings({"restore", id}, worker)));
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
