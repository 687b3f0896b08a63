// Many plugins only pass a pod on to their product's agent, a process that its DaemonSet runs on each node.
// Once the agent has gone, the plugin and its config look whole and fail every pod.

#include <algorithm>

#include <fmt/format.h>

#include "doctor/faults.hpp"
#include "doctor/in_use.hpp"
#include "node/prerequisites.hpp"
#include "node/processes.hpp"

namespace hosthook::doctor {
namespace {

/// What a plugin needs from agents, each with its product's name.
std::vector<std::pair<std::string, AgentNeed>> needs_of_plugin(const Evidence& evidence,
                                                               const std::string& plugin) {
  std::vector<std::pair<std::string, AgentNeed>> found;
  for (const Recipe& product : evidence.products) {
    if (!is_plugin_of(product, plugin)) continue;
    for (const AgentNeed& need : product.needs) {
      if (need.plugins.empty() || std::ranges::count(need.plugins, plugin) != 0)
        found.emplace_back(product.name, need);
    }
  }
  return found;
}

/// Where a socket or a file may be, the usual place first. A config can name another, or another directory.
std::vector<HostPath> places_of(const AgentNeed& need, const cni::Needs& needs) {
  const HostPath usual = need.path();
  if (usual.is_root()) return {};
  std::vector<HostPath> places{usual};
  for (const HostPath& path : needs.paths)
    places.push_back(path.name().ends_with(usual.name()) ? path : path / usual.name());
  return places;
}

/// What cannot be read or tried counts as present.
std::optional<std::string> what_is_wrong(const Root& root, Prerequisite need, const HostPath& path) {
  (need.socket ? need.socket : need.file) = path;
  return fault_of(root, need).value_or(std::nullopt);
}

/// Names the need and says what is wrong with it, unless it is met.
std::optional<std::string> why_unmet(const SeenAgents& agents, const AgentNeed& need,
                                     const cni::Needs& needs) {
  if (agents.closed_ports.contains(need.port))
    return fmt::format("port {} on 127.0.0.1 refuses connections", need.port);
  const std::vector<HostPath> places = places_of(need, needs);
  const auto is_absent = [&](const HostPath& path) { return agents.absent.contains(path); };
  if (places.empty() || !std::ranges::all_of(places, is_absent)) return std::nullopt;
  return places.front().str() + ' ' + agents.absent.at(places.front());
}

/// What is worth a warning, although it is no finding.
std::optional<std::string> doubt_about(const SeenAgents& agents, const std::string& product,
                                       const AgentNeed& need, const cni::Needs& needs, bool sees_network) {
  const std::string unchecked =
      fmt::format("whether the agent of {} has gone was not checked, since ", product);
  if (!agents.visible) return unchecked + "the root has no /proc";
  if (!agents.running.contains(product))
    return need.port != 0 && !sees_network ? std::optional{unchecked + "it needs --read-network"}
                                           : std::nullopt;
  const auto why = why_unmet(agents, need, needs);
  if (!why) return std::nullopt;
  return fmt::format(
      "the agent of {} runs, but {}; if the agent is still starting, pods fail until it has finished",
      product, *why);
}

}  // namespace

Result<> gather_running_agents(const Node& node, Evidence& evidence) {
  const std::set<std::string> programs = TRY(running_programs(node.root));
  evidence.agents.visible = !programs.empty();
  for (const Recipe& product : evidence.products) {
    if (product.writers.running_among(programs) || product.name == node.services.built_in_agent)
      evidence.agents.running.insert(product.name);
  }
  return {};
}

void gather_agent_needs(const Node& node, const cni::Needs& needs, Evidence& evidence) {
  const bool sees_network = evidence.request.sees_network_of(node);
  for (const std::string& plugin : needs.certain) {
    for (const auto& [product, need] : needs_of_plugin(evidence, plugin)) {
      if (need.port != 0 && sees_network && fault_of(node.root, need).value_or(std::nullopt))
        evidence.agents.closed_ports.insert(need.port);
      for (const HostPath& path : places_of(need, needs)) {
        if (auto wrong = what_is_wrong(node.root, need, path))
          evidence.agents.absent[path] = *std::move(wrong);
      }
      if (auto doubt = doubt_about(evidence.agents, product, need, needs, sees_network))
        evidence.agents.doubts.insert(*std::move(doubt));
    }
  }
}

std::optional<Fault> agent_fault(const Evidence& evidence, const cni::Needs& needs, const std::string& plugin,
                                 bool can_do_without) {
  if (!evidence.agents.visible) return std::nullopt;
  for (const auto& [product, need] : needs_of_plugin(evidence, plugin)) {
    const auto why = why_unmet(evidence.agents, need, needs);
    if (!why || evidence.agents.running.contains(product)) continue;
    Fault fault{
        .evidence = fmt::format("it calls {}, which needs the agent of {}; that agent does not run, and {}",
                                plugin, product, *why),
        .product = product,
        .can_do_without = can_do_without};
    // An agent that has left looks like one that has crashed, or is still starting.
    if (!can_do_without || std::ranges::count(evidence.request.departed, product) == 0) {
      fault.remedy = fmt::format(
          "if {0} belongs on this node, start its agent; if it was removed, run hosthook uninstall {0} "
          "--adopt",
          product);
    }
    return fault;
  }
  return std::nullopt;
}

}  // namespace hosthook::doctor
