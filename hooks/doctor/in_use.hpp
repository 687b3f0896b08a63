#pragma once

#include <string>
#include <vector>

#include "cni/addressing.hpp"
#include "doctor/evidence.hpp"

/// The configs that a new pod's network is made from.
namespace hosthook::doctor {

struct Config {
  Place place;
  std::string text;  ///< Empty if it cannot be read.
  cni::Needs needs;

  [[nodiscard]] static Config at(const Forecast& forecast, const Place& place);
  /// True if it passes pods on to the other config, as Multus does.
  [[nodiscard]] bool hands_pods_to(const Config& other) const;
  [[nodiscard]] bool is_podmans() const;
  /// True if it comes with a runtime, or is Podman's. Pods on such a network reach no other node.
  [[nodiscard]] bool is_sample() const;
};

/// Those in the net dir, with the one that the runtime will use first.
[[nodiscard]] std::vector<Config> configs_of(const Forecast& forecast);
/// Those that the runtime loads, and then those that they hand pods to.
[[nodiscard]] std::vector<Config> configs_in_use(const Forecast& forecast);

/// True for a config that gives a pod nothing but its loopback.
[[nodiscard]] bool is_only_loopback(const Forecast& forecast, const Place& config);
/// False if the net dir has no other config than those.
[[nodiscard]] bool has_a_network(const Forecast& forecast);

/// True for a plugin that the product's configs call, or that it chains.
[[nodiscard]] bool is_plugin_of(const Recipe& product, const std::string& plugin);
/// True if a product's rule is for a config of this name.
[[nodiscard]] bool names_config(const GeneratedRule& rule, const Place& config);
/// The running product that wrote this config to be the node's network. Null if there is none.
[[nodiscard]] const Recipe* running_network_of(const Evidence& evidence, const Config& config);

/// How these configs give out addresses, with the subnets that Flannel's agent has chosen filled in.
[[nodiscard]] std::vector<cni::Addressing> addressing_of(const Evidence& evidence,
                                                         const std::vector<Config>& configs);

}  // namespace hosthook::doctor
