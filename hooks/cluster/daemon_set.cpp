#include "cluster/daemon_set.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace hosthook::cluster {
namespace {

std::string selector_text(const Json& selector) {
  std::vector<std::string> terms = label_list(json_at(selector, "matchLabels"));
  for (const Json& term : json_at(selector, "matchExpressions")) {
    const std::string key = string_at(term, "key");
    const std::string how = string_at(term, "operator");
    if (how == "In" || how == "NotIn") {
      const auto values = term.at("values").get<std::vector<std::string>>();
      terms.push_back(fmt::format("{} {} ({})", key, how == "In" ? "in" : "notin", fmt::join(values, ",")));
    } else {
      terms.push_back(how == "Exists" ? key : '!' + key);
    }
  }
  return fmt::format("{}", fmt::join(terms, ","));
}

/// An operator is the controlling owner, or an owner of a custom kind, whose group has a dot.
std::string operator_of(const Json& object) {
  for (const Json& owner : json_at(object, "/metadata/ownerReferences")) {
    if (json_at(owner, "controller") == true || string_at(owner, "apiVersion").find('.') != std::string::npos)
      return string_at(owner, "kind") + ' ' + string_at(owner, "name");
  }
  return {};
}

std::vector<Toleration> tolerations_of(const Json& pod) {
  std::vector<Toleration> all;
  for (const Json& each : json_at(pod, "tolerations"))
    all.push_back({.taint = Taint::of(each), .any_value = string_at(each, "operator") == "Exists"});
  // The controller adds these to every DaemonSet's pods.
  for (const char* state : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
    all.push_back({.taint = {.key = fmt::format("node.kubernetes.io/{}", state)}, .any_value = true});
  return all;
}

}  // namespace

DaemonSet DaemonSet::of(const Json& object) {
  const Json& pod = json_at(object, "/spec/template/spec");
  DaemonSet set{.id = {.namespace_name = string_at(object, "/metadata/namespace"),
                       .name = string_at(object, "/metadata/name"),
                       .uid = string_at(object, "/metadata/uid"),
                       .selector = selector_text(json_at(object, "/spec/selector"))},
                .workload = Workload::of(pod),
                .release = Release::of(object),
                .instance = string_at(object, "/metadata/labels/app.kubernetes.io~1instance"),
                .owner = operator_of(object),
                .being_deleted = !string_at(object, "/metadata/deletionTimestamp").empty(),
                .tolerations = tolerations_of(pod),
                .node_labels = label_list(json_at(pod, "nodeSelector"))};
  set.wants_cleanup = string_at(object, "/metadata/annotations/hosthook~1cleanup") != "false" &&
                      std::ranges::all_of(set.workload.installers, &Installer::wants_cleanup);

  const Json& status = json_at(object, "status");
  if (!status.contains("observedGeneration")) return set;
  const auto count = [&](const char* key) { return status.value(key, std::size_t{0}); };
  const std::size_t desired = count("desiredNumberScheduled");
  set.runs_nowhere = desired + count("numberMisscheduled") == 0;
  const bool is_up_to_date = json_at(status, "observedGeneration") == json_at(object, "/metadata/generation");
  if (is_up_to_date && count("currentNumberScheduled") == desired)
    set.nodes_with_a_pod = desired + count("numberMisscheduled");
  return set;
}

bool Toleration::covers(const Taint& other) const {
  return (taint.key.empty() || taint.key == other.key) && (any_value || taint.value == other.value) &&
         (taint.effect.empty() || taint.effect == other.effect);
}

std::vector<Taint> DaemonSet::kept_away_by(const NodeInfo& node) const {
  std::vector<Taint> taints = node.taints;
  std::erase_if(taints, [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" ||
           std::ranges::any_of(tolerations, [&](const Toleration& each) { return each.covers(taint); });
  });
  return taints;
}

bool DaemonSet::may_wait_for(const NodeInfo& node) const {
  const std::vector<Taint> taints = kept_away_by(node);
  const auto node_has = [&](const std::string& label) { return std::ranges::count(node.labels, label) != 0; };
  return node.has_had_a_kubelet() && !taints.empty() && std::ranges::all_of(taints, &Taint::is_trouble) &&
         std::ranges::all_of(node_labels, node_has);
}

Result<std::vector<DaemonSet>> list_daemon_sets(Session& session, const std::string& namespace_name) {
  return session.api.collect<DaemonSet>(Session::apps("daemonsets", namespace_name), {}, DaemonSet::of);
}

}  // namespace hosthook::cluster
