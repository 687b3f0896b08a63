// Many plugins only pass a pod on to their product's agent, a process that its DaemonSet runs on each node.
// Once the agent has gone, the plugin and its config look whole and fail every pod.

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "doctor/faults.hpp"
#include "host/port.hpp"
#include "host/socket.hpp"
#include "node/processes.hpp"

namespace hosthook::doctor {
namespace {

bool is_plugin_of(const Recipe& product, const std::string& plugin) {
  const auto is_signed_by_it = [&](const GeneratedRule& rule) {
    return rule.signature.plugins.contains(plugin);
  };
  return std::ranges::any_of(product.generated, is_signed_by_it) ||
         std::ranges::count(product.chain, plugin, &ChainEntry::type) != 0;
}

/// What a plugin needs from the agents that are not known to run, each with its product's name.
std::vector<std::pair<std::string, AgentNeed>> needs_in_doubt(const Evidence& evidence,
                                                              const std::string& plugin) {
  std::vector<std::pair<std::string, AgentNeed>> found;
  for (const Recipe& product : evidence.products) {
    if (evidence.agents.running.contains(product.name) || !is_plugin_of(product, plugin)) continue;
    for (const AgentNeed& need : product.needs) {
      if (need.plugins.empty() || std::ranges::count(need.plugins, plugin) != 0)
        found.emplace_back(product.name, need);
    }
  }
  return found;
}

/// Where a socket or a file may be, the usual place first. A config can name another, or another directory.
std::vector<HostPath> places_of(const AgentNeed& need, const cni::Needs& needs) {
  const HostPath usual = need.socket.value_or(need.file.value_or(HostPath{}));
  if (usual.is_root()) return {};
  std::vector<HostPath> places{usual};
  for (const HostPath& path : needs.paths)
    places.push_back(path.name().ends_with(usual.name()) ? path : path / usual.name());
  return places;
}

/// What cannot be read or tried counts as present.
std::optional<std::string> what_is_wrong(const Root& root, const HostPath& path, bool socket) {
  const auto kind = root.kind_of(path);
  if (kind ? !*kind : kind.error().os_errno == ENOTDIR) return "is missing";
  if (!socket) return std::nullopt;
  const auto live = open_live_socket(root, path);
  if (live ? !*live : live.error().os_errno == ECONNREFUSED) return "refuses connections";
  return std::nullopt;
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
  const bool sees_network = node.host_network || evidence.request.read_network;
  for (const std::string& plugin : needs.certain) {
    for (const auto& [product, need] : needs_in_doubt(evidence, plugin)) {
      if (need.port != 0 && sees_network && is_refused_on_loopback(need.port))
        evidence.agents.closed_ports.insert(need.port);
      for (const HostPath& path : places_of(need, needs)) {
        if (auto wrong = what_is_wrong(node.root, path, need.socket.has_value()))
          evidence.agents.absent[path] = *std::move(wrong);
      }
      if (!evidence.agents.visible) {
        evidence.agents.unchecked[product] = "the root has no /proc";
      } else if (need.port != 0 && !sees_network) {
        evidence.agents.unchecked[product] = "that takes --read-network";
      }
    }
  }
}

std::optional<Fault> agent_fault(const Evidence& evidence, const cni::Needs& needs, const std::string& plugin,
                                 bool can_do_without) {
  if (!evidence.agents.visible) return std::nullopt;
  for (const auto& [product, need] : needs_in_doubt(evidence, plugin)) {
    const auto why = why_unmet(evidence.agents, need, needs);
    if (!why) continue;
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
