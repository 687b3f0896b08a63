#include "janitor/cleanup.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cluster/coordinator.hpp"
#include "cluster/coverage.hpp"
#include "cluster/outsiders.hpp"
#include "cluster/worker_recipe.hpp"
#include "observe/payload.hpp"

namespace hosthook::janitor {
namespace {

using cluster::NodeInfo;
using cluster::Session;

/// Those that still exist.
Result<std::vector<NodeInfo>> read_nodes(Session& session, const std::set<std::string>& names) {
  const kube::Resource resource{.plural = "nodes"};
  std::vector<NodeInfo> nodes;
  if (names.size() > cluster::kFewNodes) {
    nodes = TRY(session.api.collect<NodeInfo>(resource, {}, NodeInfo::of));
    std::erase_if(nodes, [&](const NodeInfo& node) { return !names.contains(node.name); });
    return nodes;
  }
  for (const std::string& name : names) {
    if (const auto node = TRY(session.api.get(resource, name))) nodes.push_back(NodeInfo::of(*node));
  }
  return nodes;
}

/// The DaemonSet, and any in its namespace that may be about to take its place.
Result<std::vector<cluster::WriterSet>> find_writers(Session& session, const Sighting& sighting) {
  const auto is_related = [&](const Footprint& other) { return sighting.footprint.is_related_to(other); };
  std::vector sets{sighting.set};
  for (const cluster::DaemonSet& other :
       TRY(cluster::list_daemon_sets(session, sighting.set.namespace_name))) {
    const std::vector<Footprint> footprints = footprints_of(other.workload, other.id.name);
    if (sighting.is_of(other.id)) {
      sets.front() = other.id;
    } else if (std::ranges::any_of(footprints, is_related)) {
      sets.push_back(other.id);
    }
  }
  return sets;
}

/// A product's workers mount those of its pod's volumes that its recipe needs. Where these do not tell its
/// directories, or do not hold all its files, each node finds its own, as for `cluster uninstall --adopt`.
Result<> prepare_adoption(const Footprint& footprint, cluster::Target& target) {
  const std::string text = TRY(read_recipe(footprint.name));
  target.recipe = text;
  cluster::WorkerSettings& worker = target.worker;
  std::set<HostPath> volumes;
  for (const std::string& dir : std::exchange(worker.host_paths, {})) volumes.insert(HostPath::literal(dir));
  const Recipe recipe = TRY(cluster::recipe_for(worker, text, footprint.name));
  cluster::mount_from(volumes, recipe, worker);
  worker.whole_host =
      worker.bin_dir.empty() || worker.net_dir.empty() || !cluster::check_mounts(recipe, worker);
  return {};
}

Result<cluster::Subject> subject_for(const Session& session, const Request& request,
                                     const Sighting& sighting) {
  const Footprint& footprint = sighting.footprint;
  cluster::Subject subject{.name = footprint.name,
                           .namespace_name = sighting.set.namespace_name,
                           .target = {.worker = session.options.worker, .installed = footprint.recipe}};
  cluster::WorkerSettings& worker = subject.target.worker;
  worker.fill_from(footprint.directories);
  worker.fill_from_defaults();
  TRY(cluster::check_settings(worker));
  if (footprint.adopted) TRY(prepare_adoption(footprint, subject.target));
  if (request.remove_network && footprint.on_host_network) {
    subject.allow_for_network();
  } else {
    std::erase_if(worker.host_paths, [](const std::string& dir) {
      return HostPath::literal(sysctl::kTop).contains(HostPath::literal(dir));
    });
  }
  return subject;
}

/// What a worker has left alone because it looked too new may be taken at another try.
bool is_final(const NodeRow& row) {
  return row.gone ||
         (row.did_its_task() && std::ranges::count(row.lines, Verdict::Blocked, &Line::verdict) == 0);
}

/// The janitor does not come back for what a worker had to hold, such as the network.
void advise_on_finishing(const Session& session, const cluster::Subject& subject, bool still_runs,
                         Report& report) {
  // It names the nodes, since the same product may still be wanted on others.
  std::vector<std::string> words;
  for (const NodeRow& row : report.node_rows()) {
    if (row.outcome == NodeRow::Outcome::Attention && is_final(row)) words.push_back("--node=" + row.node);
  }
  if (words.empty()) return;
  words.insert(words.begin(), {still_runs ? "prune" : "uninstall", subject.name});
  if (!subject.target.recipe.empty()) words.emplace_back("--adopt");
  if (!cluster::recipe_in_pod(subject.target.installed).node_claims().empty())
    words.emplace_back("--host-network");
  // A DaemonSet that still runs is looked for in the command's namespace. Any other may be gone with it.
  report.next.emplace_back("To finish",
                           session.command_line(cluster::with_settings(words, subject.target.worker),
                                                still_runs ? subject.namespace_name : ""));
}

Result<> clean(Session& session, cluster::Subject& subject, const Sighting& sighting,
               std::set<std::string>& undecided, Report& report) {
  subject.target.writers = TRY(find_writers(session, sighting));
  cluster::Coordinator coordinator{session, subject, report};  // What is written from now on is newer.
  const auto coverage = TRY(cluster::read_coverage(session, subject.target.writers));
  const auto wants_cleanup = [](const cluster::Coverage& each) {
    return !each.live || each.live->wants_cleanup;
  };
  if (!cluster::all_complete(coverage) || !wants_cleanup(coverage.front())) return {};

  std::vector<NodeInfo> nodes = TRY(read_nodes(session, undecided));
  undecided.clear();  // A node that has left the cluster needs nothing.
  for (const NodeInfo& node : nodes) undecided.insert(node.name);
  std::erase_if(nodes, [&](const NodeInfo& node) {
    const bool may_be_leaving = cluster::presence_on(coverage, node.name) == cluster::Presence::PodIsLeaving;
    return !node.reachable || may_be_leaving || coverage.front().nodes.contains(node.name) ||
           cluster::why_kept_away(coverage, node);
  });
  if (nodes.empty()) return {};

  cluster::SameAddOn same{.product = cluster::recipe_in_pod(sighting.footprint.recipe).writers,
                          .installations = sighting.footprint.aliases,
                          .adopted = sighting.footprint.adopted};
  same.installations.push_back(subject.name);
  const auto shared = TRY(cluster::nodes_that_run(session, nodes, same));
  std::erase_if(nodes, [&](const NodeInfo& node) { return shared.contains(node.name); });
  coordinator.call_roll(nodes, false);
  auto result = nodes.empty() ? Result<>{} : coordinator.clean_vacated(nodes);
  for (const auto& [node, presence] : shared) {
    // A pod that has yet to start, or is leaving, may not stay. Its node is looked at again.
    if (presence == cluster::Presence::PodHasRun) report.node_rows().push_back(cluster::row_for_shared(node));
  }
  for (const NodeRow& row : report.node_rows()) {
    if (shared.contains(row.node) || is_final(row)) undecided.erase(row.node);
  }
  cluster::advise_on_restoring(session, subject.target.worker, report);
  advise_on_finishing(session, subject, coverage.front().live.has_value(), report);
  return result;
}

}  // namespace

Attempt try_to_clean(const cluster::Options& options, const Request& request,
                     const std::vector<cluster::Owner>& owners, const Sighting& sighting,
                     const std::set<std::string>& nodes, const std::string& set_aside_id) {
  std::set<std::string> undecided = nodes;
  const auto body = [&](Session& session, Report& report) -> Result<> {
    cluster::Subject subject = TRY(subject_for(session, request, sighting));
    subject.owners = owners;
    subject.set_aside_id = set_aside_id;
    return clean(session, subject, sighting, undecided, report);
  };
  Attempt attempt{.report = cluster::run_session(options, "watch", sighting.footprint.name, body)};
  std::ranges::set_difference(nodes, undecided, std::inserter(attempt.done, attempt.done.end()));
  return attempt;
}

}  // namespace hosthook::janitor
