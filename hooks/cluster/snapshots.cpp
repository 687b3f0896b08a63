#include "cluster/snapshots.hpp"

#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "cluster/fan_out.hpp"
#include "cluster/preflight.hpp"
#include "compare/codec.hpp"

namespace hosthook::cluster {
namespace {

std::vector<std::string> path_texts(const std::set<HostPath>& paths) {
  std::vector<std::string> texts;
  for (const HostPath& path : paths) texts.push_back(path.str());
  return texts;
}

Result<> note_daemon_sets(Session& session, compare::ClusterState& state, Report& report) {
  const auto sets = list_daemon_sets(session, "");
  if (!sets && sets.error().code == Errc::Unavailable) return Failure{sets.error()};
  if (!sets) {
    report.warnings.push_back("learn will not be able to name the add-on's DaemonSet: " + sets.error().cause);
    return {};
  }
  auto& known = state.daemon_sets.emplace();
  for (const DaemonSet& set : *sets) known[set.id.full_name()] = set.workload.mounts.writable;
  return {};
}

Result<compare::ClusterState> collect_snapshots(Session& session, const std::vector<NodeInfo>& nodes,
                                                const std::function<Task(const NodeInfo&)>& task_for,
                                                Report& report) {
  TRY(check_permissions(session, {{.resource = session.core("pods/log"), .verbs = {"get"}}}));
  session.options.worker.whole_host = session.options.worker.host_network = true;
  FanOut work = same_on_each_node(TRY(prepare_workers(session, {.may_discover = true})), SnapshotTask{});
  work.task_for = task_for;
  TRY(check_admission(session, session.options.namespace_name, worker_pod(session, work, nodes.front())));

  compare::ClusterState state{.taken = utc_now(), .is_of_every_node = !session.options.chooses_nodes()};
  TRY(note_daemon_sets(session, state, report));
  std::size_t bytes = 0;
  work.follow_up = [&](NodeRow& row) {
    bytes += row.listing.size();
    auto node = compare::parse_node_state(std::exchange(row.listing, {}));
    if (node) {
      state.nodes[row.node] = *std::move(node);
    } else {
      row.detail = "its snapshot cannot be used: " + node.error().cause;
    }
    return true;
  };
  work.watch_over = [&]() -> Result<> {
    if (bytes <= limits::kSnapshotBytes) return {};
    return compare::too_many_nodes();
  };
  std::vector<NodeRow> rows;
  const auto result = fan_out(session, work, nodes, rows);
  if (!result && (result.error().code != Errc::System || state.nodes.empty())) return Failure{result.error()};
  for (const NodeRow& row : rows) {
    if (!state.nodes.contains(row.node)) state.unknown[row.node] = row.detail;
  }
  if (!state.nodes.empty()) return state;
  return fail(Errc::System, "no node gave a snapshot", rows.front().node + ": " + rows.front().detail,
              "fix that, or run hosthook snapshot on the node itself");
}

}  // namespace

Result<compare::ClusterState> take_snapshots(Session& session, const std::set<HostPath>& paths,
                                             Report& report) {
  const auto task_for = [&](const NodeInfo& /*node*/) { return SnapshotTask{.paths = path_texts(paths)}; };
  return collect_snapshots(session, TRY(session.nodes()), task_for, report);
}

Result<compare::ClusterState> take_snapshots_again(Session& session, const compare::ClusterState& before,
                                                   Report& report) {
  std::vector<NodeInfo> nodes = TRY(session.nodes());
  std::map<std::string, std::string> lacking;
  for (const NodeInfo& node : nodes) {
    if (before.nodes.contains(node.name)) continue;
    if (before.is_of_every_node) {
      lacking[node.name] = "it has joined since the first snapshot";
    } else if (session.options.chooses_nodes()) {
      lacking[node.name] = "the first snapshot lacks it";
    }
  }
  std::erase_if(nodes, [&](const NodeInfo& node) { return !before.nodes.contains(node.name); });
  if (nodes.empty()) {
    return fail(Errc::BadInput, "cannot compare the cluster with the snapshot", "they have no node in common",
                "check that the snapshot is of this cluster");
  }
  const auto task_for = [&](const NodeInfo& node) {
    const compare::NodeState& earlier = before.nodes.at(node.name);
    return SnapshotTask{.paths = path_texts(earlier.paths),
                        .bin_dir = earlier.bin_dir.str(),
                        .net_dir = earlier.net_dir.str(),
                        .kubelet_dir = earlier.kubelet_dir.str()};
  };
  auto state = TRY(collect_snapshots(session, nodes, task_for, report));
  state.unknown.merge(lacking);
  return state;
}

}  // namespace hosthook::cluster
