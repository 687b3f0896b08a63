// `cluster prune` cleans the nodes that a DaemonSet has left, and leaves it running on the others.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/coordinator.hpp"
#include "cluster/coverage.hpp"
#include "cluster/outsiders.hpp"
#include "cluster/worker_recipe.hpp"
#include "commands/names.hpp"
#include "host/process.hpp"

namespace hosthook::cluster {
namespace {

/// Right after an upgrade, pods are still leaving some nodes and coming to others.
Result<std::vector<Coverage>> await_settled(Session& session, const Subject& subject,
                                            const std::vector<NodeInfo>& nodes) {
  const Deadline patience{std::min(session.options.node_timeout, session.deadline.left() / 2)};
  for (;; patience.sleep(std::chrono::seconds{1})) {
    auto coverage = TRY(read_coverage(session, subject.target.writers));
    if (std::ranges::none_of(coverage, [](const Coverage& each) { return each.live.has_value(); })) {
      return fail(Errc::BadInput, fmt::format("cannot prune {}", subject.name),
                  fmt::format("no DaemonSet in {} installs it", subject.namespace_name),
                  "check the namespace; for an add-on without hosthook's containers, add --adopt; if the "
                  "DaemonSet was deleted, run cluster uninstall instead");
    }
    const bool out_of_time = patience.passed() || process::stop_requested();
    const bool is_leaving = std::ranges::any_of(nodes, [&](const NodeInfo& node) {
      return node.reachable && presence_on(coverage, node.name) == Presence::PodIsLeaving;
    });
    if (all_complete(coverage) && (!is_leaving || out_of_time)) return coverage;
    if (!out_of_time) continue;
    const WriterSet set = std::ranges::find(coverage, false, &Coverage::is_complete)->set;
    return fail(Errc::Timeout, "cannot tell which nodes the DaemonSet selects; nothing was changed",
                fmt::format("{} does not have every pod that it wants", set.full_name()),
                fmt::format("a quota or a webhook may keep one away; see kubectl -n {} describe daemonset {}",
                            set.namespace_name, set.name));
  }
}

/// Takes out the nodes that must stay as they are, and returns a row for each of those that is in doubt.
std::vector<NodeRow> keep_only_vacated(const Options& options, const std::vector<Coverage>& coverage,
                                       std::vector<NodeInfo>& nodes) {
  std::vector<NodeRow> in_doubt;
  const bool were_named = !options.nodes.empty();
  std::erase_if(nodes, [&](const NodeInfo& node) {
    const Presence presence = presence_on(coverage, node.name);
    if (presence == Presence::PodIsLeaving) {
      in_doubt.push_back({.node = node.name,
                          .outcome = NodeRow::Outcome::Unknown,
                          .detail = "the DaemonSet's pod there has not finished stopping"});
    }
    if (presence != Presence::NoPod) return true;
    const auto kept_away = were_named ? std::nullopt : why_kept_away(coverage, node);
    if (kept_away) {
      in_doubt.push_back({.node = node.name,
                          .outcome = NodeRow::Outcome::Skipped,
                          .detail = *kept_away + "; to clean the node anyway, name it with --node"});
    }
    return kept_away.has_value();
  });
  for (NodeInfo& node : nodes) node.unselected = !were_named;
  return in_doubt;
}

/// The same product may run there under a name that we do not know, as with one DaemonSet for each
/// architecture.
Result<> spare_shared(Session& session, const Target& target, std::vector<NodeInfo>& nodes,
                      std::vector<NodeRow>& spared) {
  const WriterNames product = recipe_in_pod(target.recipe.empty() ? target.installed : target.recipe).writers;
  if (nodes.empty() || (product.daemon_sets.empty() && product.processes.empty())) return {};
  const auto shared =
      TRY(nodes_that_run(session, nodes, {.product = product, .adopted = !target.recipe.empty()}));
  std::erase_if(nodes, [&](const NodeInfo& node) { return shared.contains(node.name); });
  for (const auto& [node, presence] : shared) spared.push_back(row_for_shared(node));
  return {};
}

/// These nodes are all that the run is about, so only one that never had a kubelet may go unseen.
void judge_unseen(const std::vector<NodeInfo>& nodes, std::vector<NodeRow>& rows) {
  for (std::size_t index = 0; index < rows.size(); ++index) {
    NodeRow::Outcome& outcome = rows[index].outcome;
    if (outcome != NodeRow::Outcome::Skipped && outcome != NodeRow::Outcome::Unknown) continue;
    outcome = nodes[index].has_had_a_kubelet() ? NodeRow::Outcome::Unknown : NodeRow::Outcome::Skipped;
  }
}

}  // namespace

Report prune(const Options& options, const Uninstall& request) {
  return run_session(options, "prune", request.name, [&](Session& session, Report& report) -> Result<> {
    TRY(check_name(request.name));
    TRY(check_permissions(session, permissions_for_workers(session)));
    const Subject subject = TRY(find_subject(session, request));
    if (TRY(point_to_right_installation(session, request, subject, "prune", report))) return {};
    TRY(check_permissions(session, Writers::permissions_to_watch(subject.target.writers)));
    std::vector<NodeInfo> nodes = TRY(session.nodes());
    const auto coverage = TRY(await_settled(session, subject, nodes));
    nodes = TRY(session.nodes());  // A taint may be the reason that a pod has just gone.
    std::vector<NodeRow> in_doubt = keep_only_vacated(options, coverage, nodes);
    TRY(spare_shared(session, subject.target, nodes, in_doubt));
    report.note = "the DaemonSet is on every node, so there is nothing to clean";

    Result<> result;
    if (!nodes.empty()) {
      Coordinator coordinator{session, subject, report};
      TRY(coordinator.check_workers(nodes.front()));
      coordinator.call_roll(nodes, false);
      result = options.dry_run ? coordinator.preview(nodes) : coordinator.clean_vacated(nodes);
    }
    std::vector<NodeRow>& rows = report.node_rows();
    judge_unseen(nodes, rows);
    rows.insert(rows.end(), in_doubt.begin(), in_doubt.end());
    std::ranges::sort(rows, {}, &NodeRow::node);
    if (!options.dry_run) advise_on_restoring(session, subject.target.worker, report);
    return result;
  });
}

}  // namespace hosthook::cluster
