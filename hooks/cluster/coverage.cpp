#include "cluster/coverage.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace hosthook::cluster {

Presence presence_of(const Pod& pod) {
  if (pod.being_deleted) return Presence::PodIsLeaving;
  return pod.started ? Presence::PodHasRun : Presence::PodIsWaiting;
}

Coverage Coverage::of(WriterSet set, std::optional<DaemonSet> live, const std::vector<Pod>& pods) {
  Coverage coverage{.set = std::move(set), .live = std::move(live)};
  std::set<std::string> counted_nodes;
  bool any_stays = false;
  for (const Pod& pod : pods) {
    const bool is_anothers = !pod.controller.empty() && pod.daemon_set != coverage.set.name;
    if (is_anothers || pod.is_over()) continue;
    Presence& presence = coverage.nodes[pod.node];
    presence = std::max(presence, presence_of(pod));
    any_stays = any_stays || !pod.being_deleted;
    if (coverage.live && pod.controller == coverage.live->id.uid) counted_nodes.insert(pod.node);
  }
  coverage.is_complete =
      coverage.live ? !coverage.live->being_deleted && coverage.live->nodes_with_a_pod == counted_nodes.size()
                    : !any_stays;
  return coverage;
}

Result<std::vector<Coverage>> read_coverage(Session& session, const std::vector<WriterSet>& sets) {
  std::vector<Coverage> all;
  for (const WriterSet& set : sets) {
    std::optional<DaemonSet> live;
    if (const auto object = TRY(session.api.get(set.resource(), set.name))) live = DaemonSet::of(*object);
    const auto pods = TRY(session.api.collect<Pod>(set.pods(), {.labels = set.selector}, Pod::of));
    all.push_back(Coverage::of(set, std::move(live), pods));
  }
  return all;
}

Presence presence_on(const std::vector<Coverage>& sets, const std::string& node) {
  Presence strongest = Presence::NoPod;
  for (const Coverage& set : sets) {
    if (const auto found = set.nodes.find(node); found != set.nodes.end())
      strongest = std::max(strongest, found->second);
  }
  return strongest;
}

bool all_complete(const std::vector<Coverage>& sets) {
  return std::ranges::all_of(sets, &Coverage::is_complete);
}

std::optional<std::string> why_kept_away(const std::vector<Coverage>& sets, const NodeInfo& node) {
  for (const Coverage& each : sets) {
    const std::vector<Taint> taints = each.live ? each.live->kept_away_by(node) : std::vector<Taint>{};
    if (taints.empty()) continue;
    return fmt::format("the taint {} keeps the DaemonSet {} away, perhaps only for now", taints.front().key,
                       each.set.full_name());
  }
  return std::nullopt;
}

}  // namespace hosthook::cluster
