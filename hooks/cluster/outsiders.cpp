#include "cluster/outsiders.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cluster/pod.hpp"
#include "cluster/worker_recipe.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::cluster {
namespace {

Result<std::map<std::string, Presence>> nodes_with_a_pod(Session& session, const std::set<std::string>& nodes,
                                                         const std::function<bool(const Json&)>& matches) {
  std::map<std::string, Presence> found;
  const auto visit = [&](const Json& object) {
    const Pod pod = Pod::of(object);
    if (nodes.contains(pod.node) && !pod.is_over() && matches(object))
      found[pod.node] = std::max(found[pod.node], presence_of(pod));
  };
  std::vector<std::string> filters{""};
  if (nodes.size() <= kFewNodes) {
    filters = {"spec.nodeName="};  // Those that wait.
    for (const std::string& node : nodes) filters.push_back("spec.nodeName=" + node);
  }
  for (const std::string& fields : filters)
    TRY(session.api.list({.plural = "pods"}, {.fields = fields}, visit, [] {}));
  return found;
}

std::string daemon_set_of(const Json& pod) {
  if (std::string name = string_at(controller_of(pod), "name"); !name.empty()) return name;
  // A pod that has lost its DaemonSet still has that one's name, with a dash after it.
  const std::string prefix = string_at(pod, "/metadata/generateName");
  return prefix.substr(0, prefix.rfind('-'));
}

}  // namespace

Result<std::vector<std::string>> outside_writers(Session& session, const WriterNames& product,
                                                 const Release& release,
                                                 const std::vector<WriterSet>& own_writers) {
  std::vector<std::string> names;
  for (const DaemonSet& set : TRY(list_daemon_sets(session, ""))) {
    // A hook stops nothing in another namespace. Where `inject` has been, that has a hook of its own.
    const bool has_a_hook =
        set.id.namespace_name == session.options.namespace_name || !set.workload.installers.empty();
    const bool in_release = release.includes(set.release);
    const bool inside =
        (in_release && has_a_hook) || std::ranges::count(own_writers, set.id.uid, &WriterSet::uid) != 0;
    if (inside || set.runs_nowhere || set.workload.mounts.writable.empty() || !set.runs(product)) continue;
    names.push_back(set.id.full_name() + (in_release ? " (the release's, but in another namespace)" : ""));
  }
  return names;
}

Result<std::map<std::string, Presence>> nodes_that_run(Session& session, const std::vector<NodeInfo>& nodes,
                                                       const SameAddOn& what) {
  const auto is_the_same = [&](const Json& pod) {
    const Workload workload = Workload::of(json_at(pod, "spec"));
    const auto is_installed = [&](const std::string& name) { return workload.installer_of(name) != nullptr; };
    if (std::ranges::any_of(what.installations, is_installed)) return true;
    return (what.adopted || workload.installers.empty()) && !workload.host_paths.empty() &&
           workload.runs(what.product, daemon_set_of(pod));
  };
  std::set<std::string> names;
  for (const NodeInfo& node : nodes) names.insert(node.name);
  return nodes_with_a_pod(session, names, is_the_same);
}

NodeRow row_for_shared(const std::string& node) {
  return {
      .node = node, .outcome = NodeRow::Outcome::Skipped, .detail = "another pod runs the same add-on there"};
}

Result<bool> has_a_pod_on(Session& session, const std::string& product, const std::string& node) {
  if (!built_in_texts().contains(product)) return no_built_in_recipe(product);
  const WriterNames& writers = built_in_writers().at(product);
  const auto runs_it = [&](const Json& pod) {
    return Workload::of(json_at(pod, "spec")).runs(writers, daemon_set_of(pod));
  };
  return TRY(nodes_with_a_pod(session, {node}, runs_it)).contains(node);
}

}  // namespace hosthook::cluster
