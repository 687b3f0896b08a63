#include "cluster/plugin_users.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cluster/worker_recipe.hpp"
#include "node/node.hpp"

namespace hosthook::cluster {
namespace {

/// The names that the target's recipes give in the bin dir. Each may have a `*`.
std::vector<std::string> plugin_patterns(const Target& target) {
  std::vector<std::string> patterns;
  const auto add = [&](const auto& rule) {
    const HostPath& path = rule.where.path;
    if (path.parent() == HostPath::literal(kDefaultBinDir)) patterns.push_back(path.name());
  };
  for (const std::string& text : {target.recipe, target.installed}) {
    const Recipe recipe = recipe_in_pod(text);
    std::ranges::for_each(recipe.files, add);
    std::ranges::for_each(recipe.generated, add);
  }
  return patterns;
}

/// Multus's own namespace is kube-system, unless its config names another.
std::vector<NetworkName> definitions_meant(const NetworkName& asked, const std::vector<Definition>& all) {
  if (!asked.namespace_name.empty()) return {asked};
  std::vector<NetworkName> meant;
  for (const Definition& each : all) {
    if (each.id.name != asked.name) continue;
    if (each.id.namespace_name == "kube-system") return {each.id};
    meant.push_back(each.id);
  }
  return meant;
}

bool is_a_leaving_file(const Line& line) {
  return !line.object && (line.verdict == Verdict::Removed || line.verdict == Verdict::SetAside ||
                          line.verdict == Verdict::Held);
}

std::string count_and_name(const std::vector<Line>& lines, const char* noun) {
  std::vector<std::string> names;
  names.reserve(lines.size());
  for (const Line& line : lines) names.push_back(line.subject().name);
  return fmt::format("{} ({})", counted(lines.size(), noun), some_of(names));
}

}  // namespace

std::vector<NodeInfo> nodes_to_ask(const std::vector<NodeInfo>& nodes, const std::vector<AttachedPod>& pods) {
  constexpr std::size_t kMostNodes = 5;
  std::map<std::string, std::size_t> pods_on;
  for (const AttachedPod& pod : pods) ++pods_on[pod.node];
  std::vector<NodeInfo> asked;
  for (const NodeInfo& node : nodes) {
    if (node.reachable && (asked.empty() || pods_on.contains(node.name))) asked.push_back(node);
  }
  if (asked.size() <= kMostNodes) return asked;
  std::ranges::stable_sort(asked.begin() + 1, asked.end(), std::greater{},
                           [&](const NodeInfo& node) { return pods_on.at(node.name); });
  asked.resize(kMostNodes);
  return asked;
}

std::set<std::string> leaving_plugins(const std::vector<Definition>& definitions, const Target& target,
                                      const std::vector<NodeRow>& preview) {
  const std::vector<std::string> patterns = plugin_patterns(target);
  const auto is_in_recipe = [&](const std::string& name) {
    return std::ranges::any_of(patterns, [&](const std::string& each) { return claim_matches(each, name); });
  };
  const HostPath bin_dir = HostPath{}.follow(target.worker.bin_dir);
  bool a_node_has_told = false;
  bool a_list_is_partial = false;
  std::set<std::string> told;
  for (const NodeRow& row : preview) {
    const bool is_planned = row.outcome == NodeRow::Outcome::Planned;
    if ((!is_planned && !row.did_its_task()) || row.old_worker) continue;
    a_list_is_partial = a_list_is_partial || !is_planned || row.is_cut_off;
    a_node_has_told = true;
    for (const Line& line : row.lines) {
      if (!is_a_leaving_file(line)) continue;
      const HostPath& path = line.place.given;
      if (path.parent() == bin_dir || is_in_recipe(path.name())) told.insert(path.name());
    }
  }
  std::set<std::string> leaving;
  for (const Definition& definition : definitions) {
    for (const std::string& plugin : definition.plugins) {
      if (told.contains(plugin) || ((!a_node_has_told || a_list_is_partial) && is_in_recipe(plugin)))
        leaving.insert(plugin);
    }
  }
  return leaving;
}

std::string PluginUsers::summary() const {
  if (definitions.empty()) return {};
  return fmt::format("{} {} still used by {}{}", fmt::join(plugins, ", "), plugins.size() == 1 ? "is" : "are",
                     pods.empty() ? "" : count_and_name(pods, "pod") + " and ",
                     count_and_name(definitions, "NetworkAttachmentDefinition"));
}

PluginUsers users_of(const std::set<std::string>& leaving, const std::vector<Definition>& definitions,
                     const std::vector<AttachedPod>& pods, bool leaves_every_node) {
  std::map<NetworkName, std::set<std::string>> calls;
  std::set<NetworkName> named;
  for (const Definition& definition : definitions) {
    std::set<std::string> plugins;
    std::ranges::set_intersection(definition.plugins, leaving, std::inserter(plugins, plugins.end()));
    if (plugins.empty()) continue;
    calls[definition.id] = plugins;
    if (leaves_every_node && !definition.goes_with_release) named.insert(definition.id);
  }

  PluginUsers users;
  for (const AttachedPod& pod : pods) {
    std::set<std::string> through;
    std::set<std::string> plugins;
    for (const NetworkName& asked : pod.networks) {
      for (const NetworkName& id : definitions_meant(asked, definitions)) {
        if (!calls.contains(id)) continue;
        named.insert(id);
        through.insert(id.full_name());
        plugins.insert(calls.at(id).begin(), calls.at(id).end());
      }
    }
    if (through.empty()) continue;
    users.pods.push_back(
        {.verdict = Verdict::Kept,
         .reason = fmt::format("it uses {} through {}", fmt::join(plugins, ", "), fmt::join(through, ", ")),
         .object = Object{.kind = "pod", .name = pod.name}});
  }
  for (const NetworkName& id : named) {
    users.plugins.insert(calls.at(id).begin(), calls.at(id).end());
    users.definitions.push_back(
        {.verdict = Verdict::Kept,
         .reason = fmt::format("it calls {}", fmt::join(calls.at(id), ", ")),
         .object = Object{.kind = "network-attachment-definition", .name = id.full_name()}});
  }
  return users;
}

}  // namespace hosthook::cluster
