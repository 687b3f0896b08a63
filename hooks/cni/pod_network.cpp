#include "cni/pod_network.hpp"

#include <nlohmann/json.hpp>

#include "base/network_claim.hpp"
#include "cni/addressing.hpp"
#include "cni/config.hpp"
#include "cni/plugins.hpp"

namespace hosthook::cni {

PodNetwork pod_network_of(std::string_view config) {
  if (!parse_config(config)) return {};
  Needs needs = needs_of(config);
  PodNetwork network{.name = std::move(needs.network), .bridges = std::move(needs.bridges)};
  for (const Addressing& addressing : addressing_of(config)) network.lease_dirs.insert(addressing.lease_dir);
  for (const auto& [plugin, dir] : plugin_facts().keeps_own_cache) {
    if (needs.plugins.contains(plugin)) network.cache_dirs.insert(dir);
  }
  return network;
}

std::set<std::string> bridges_of(const std::set<PodNetwork>& networks) {
  std::set<std::string> bridges;
  for (const PodNetwork& network : networks) bridges.insert(network.bridges.begin(), network.bridges.end());
  return bridges;
}

bool is_lease_dir_file(const std::string& name) {
  return name == "lock" || claim_matches("last_reserved_ip.#", name) || IpAddress::parse(name);
}

}  // namespace hosthook::cni
