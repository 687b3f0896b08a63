// `cluster doctor` examines each node, and tries a pod there.

#include "doctor/doctor.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cluster/doctor_answer.hpp"
#include "cluster/preflight.hpp"
#include "cluster/repair.hpp"
#include "cluster/subject.hpp"

namespace hosthook::cluster {
namespace {

Result<> examine_with_probes(Session& session, const WorkerSettings& worker, const DoctorTask& task,
                             const std::vector<NodeInfo>& nodes, Report& report) {
  Probes probes{session, worker};
  FanOut look = same_on_each_node(worker, DoctorTask{.only = task.only});
  look.follow_up = [&](NodeRow& row) { return probes.check(row); };
  auto result = fan_out(session, look, nodes, report.node_rows());
  probes.clear_up();
  // A few nodes whose workers failed do not keep the others from being repaired.
  const auto failures = std::ranges::count(report.node_rows(), NodeRow::Outcome::Failed, &NodeRow::outcome);
  const bool can_go_on = result || (result.error().code == Errc::System && failures > 0 &&
                                    std::cmp_less(failures, session.options.max_failures));
  if (task.fix && can_go_on) {
    if (auto repaired = repair_nodes(session, worker, task, nodes, probes, report); !repaired)
      result = std::move(repaired);
  }
  probes.add_warnings_to(report);
  return result;
}

}  // namespace

Report doctor(const Options& options, bool fix, const std::vector<std::string>& only) {
  return run_session(options, "doctor", "", [&](Session& session, Report& report) -> Result<> {
    TRY(hosthook::doctor::check_request({.only = only}));
    session.options.worker.whole_host = true;  // A config may name a file anywhere.
    const DoctorTask task{
        .fix = fix, .dry_run = options.dry_run, .only = only, .set_aside_id = new_set_aside_id("doctor")};
    const WorkerSettings worker = TRY(prepare_workers(session, {.may_discover = true}));
    const std::vector<NodeInfo> nodes = TRY(session.nodes());
    const FanOut work = same_on_each_node(worker, task);
    TRY(check_admission(session, session.options.namespace_name, worker_pod(session, work, nodes.front())));

    auto result = options.no_probe || options.dry_run
                      ? fan_out(session, work, nodes, report.node_rows())
                      : examine_with_probes(session, worker, task, nodes, report);
    advise_on_restoring(session, worker, report);
    report.answer = answer_for(session, worker, task, report.node_rows());
    if (!result) report.answer->text.insert(0, "The run failed: " + result.error().what + ". ");
    return result;
  });
}

}  // namespace hosthook::cluster
