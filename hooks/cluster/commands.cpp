// The cluster commands that only run a worker on each node.

#include "cluster/commands.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cluster/fan_out.hpp"
#include "cluster/inventory.hpp"
#include "cluster/preflight.hpp"
#include "commands/names.hpp"

namespace hosthook::cluster {
namespace {

Result<> on_every_node(Session& session, const Search& search, const Task& task, Report& report) {
  const WorkerSettings worker = TRY(prepare_workers(session, search));
  const std::vector<NodeInfo> nodes = TRY(session.nodes());
  const FanOut work = same_on_each_node(worker, task, search.name);
  TRY(check_admission(session, session.options.namespace_name, worker_pod(session, work, nodes.front())));
  auto result = fan_out(session, work, nodes, report.node_rows());
  advise_on_restoring(session, worker, report);
  const bool api_is_there = result || result.error().code != Errc::Unavailable;
  if (std::holds_alternative<StatusTask>(task) && api_is_there)
    flag_abandoned(session, nodes, worker, report);
  return result;
}

}  // namespace

Report status(const Options& options, const std::string& name) {
  return run_session(options, "status", name, [&](Session& session, Report& report) -> Result<> {
    if (!name.empty()) TRY(check_name(name));
    // Only so can a worker see which directories the runtime reads, and those of every installation.
    session.options.worker.whole_host = true;
    return on_every_node(session, {.name = name, .release = {.name = name}}, StatusTask{.name = name},
                         report);
  });
}

Report restore(const Options& options, const std::string& id, bool discard) {
  return run_session(options, "restore", id, [&](Session& session, Report& report) -> Result<> {
    if (!id.empty()) TRY(check_name(id));
    const RestoreTask task{.id = id, .discard = discard, .dry_run = options.dry_run};
    TRY(on_every_node(session, {.may_discover = true}, task, report));
    if (!id.empty() && std::ranges::all_of(report.node_rows(), &NodeRow::idle)) {
      return fail(Errc::BadInput, "cannot find '" + id + "'", "no node has anything set aside under that id",
                  "hosthook cluster restore, with no id, lists them");
    }
    return {};
  });
}

}  // namespace hosthook::cluster
