#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "doctor/doctor.hpp"
#include "net/bridges.hpp"
#include "plan/forecast.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::doctor {

enum class Credential : std::uint8_t {
  Missing,
  Rejected,  ///< By its own API server, twice.
  Unproven,  ///< That server did not answer, or could not be asked.
  Accepted,
};

struct SeenCredential {
  Result<Credential> state;  ///< An error if the file could not be read.
  std::string detail;
};

/// A path at which a plugin could be.
struct SeenPlugin {
  Result<bool> is_there = false;
  std::optional<std::string> defect;  ///< Why it cannot run, worded to follow its name.
};

/// By plugin: the versions of CNI that it says it knows. There is none if it gave no usable answer.
using PluginVersions = std::map<HostPath, std::set<std::string>>;

/// What is known of the products' agents, which are the processes that their plugins rely on.
struct SeenAgents {
  bool visible = false;           ///< False if the root has no `/proc`.
  std::set<std::string> running;  ///< The products that have one running on this node.
  /// Sockets and files that an agent should provide, each with what is wrong, such as "is missing".
  std::map<HostPath, std::string> absent;
  std::set<std::uint16_t> closed_ports;
  std::set<std::string> doubts;  ///< Warnings about what could not be told.
};

/// A directory in which `host-local` keeps a file for each address that it has given to a pod.
struct SeenLeases {
  Place dir;
  std::set<IpAddress> addresses;
  /// The leases of sandboxes that the runtime does not have, each with the hash of what it said then.
  std::map<IpAddress, std::pair<Place, std::string>> orphans;
  bool runtime_answered = false;
};

/// What the checks know, beyond the survey. They are pure functions of it.
struct Evidence {
  Survey survey;
  Request request;
  Services services;
  std::vector<Recipe> products;
  std::map<HostPath, SeenCredential> kubeconfigs;
  std::map<HostPath, SeenPlugin> plugins;
  PluginVersions versions;
  SeenAgents agents;
  std::set<HostPath> existing_delegates;  ///< The paths of other configs that a config names, and that exist.
  std::optional<std::string> sign_of_kubelet;  ///< Only a node with no network looks for one.
  std::map<HostPath, std::string> subnet_files;
  std::map<HostPath, Result<SeenLeases>> leases;  ///< By directory, as a config names it.
  std::optional<Result<net::Bridges>> bridges;    ///< Empty if the node's network is out of sight.
  /// By installation: whether the package whose script made it is still installed.
  std::map<std::string, Result<bool>> packages;
  /// By socket: what each runtime in use says is wrong with its CNI config, if anything.
  std::map<HostPath, Result<std::string>> network_faults;
  std::vector<Place> damaged_caches;
  std::vector<std::pair<HostPath, std::string>> unreadable;
};

/// `asked` has the plugins that this run has asked for their versions, so that none is asked twice.
[[nodiscard]] Result<Evidence> gather(const Node& node, StoredState stored, const Request& request,
                                      PluginVersions& asked);

// The parts of that. Each is in the file of the check that it serves.

/// Looks for the plugins that a config calls.
void gather_plugins(const Node& node, const cni::Needs& needs, Evidence& evidence);
/// Looks at the reference plugins that are in the bin dirs, whether or not a config calls them.
void gather_spare_plugins(const Node& node, Evidence& evidence);
/// Runs the plugins of the configs in use, all at once, to ask which versions of CNI they know.
void gather_versions(const Node& node, PluginVersions& asked, Evidence& evidence);
[[nodiscard]] Result<> gather_running_agents(const Node& node, Evidence& evidence);
/// Tries whatever a config's plugins need from agents.
void gather_agent_needs(const Node& node, const cni::Needs& needs, Evidence& evidence);
/// Reads the leases of each config in the net dir, and then asks the runtime which are alive.
void gather_leases(const Node& node, Evidence& evidence);
[[nodiscard]] std::map<HostPath, Result<std::string>> ask_runtimes(const Node& node);
/// Asks a kubeconfig's own server whether it accepts the credential. It never runs an exec plugin.
[[nodiscard]] SeenCredential try_kubeconfig(const Root& root, const HostPath& path);

}  // namespace hosthook::doctor
