#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/path.hpp"

namespace hosthook::cni {

/// What no config says about plugins. It comes from manifests/plugins.json.
struct PluginFacts {
  std::set<std::string> called_for_every_pod;
  /// By plugin: a JSON pointer into its entry, and what it calls if nothing is named there.
  std::map<std::string, std::map<std::string, std::string>> calls_unless_named;
  /// The same for the files that it reads.
  std::map<std::string, std::map<std::string, std::string>> reads_unless_named;
  /// By plugin: where it looks for its delegates if its config has no `binDir`.
  std::map<std::string, HostPath> default_bin_dirs;
  /// Keys below which a `type` is not a plugin.
  std::set<std::string> not_plugins;
  /// Plugins whose `ipam` or delegates are built in, or are run from their own container.
  std::set<std::string> resolves_nested_types_itself;
  /// What installers add to a config's name until they put it in place. `*` is any text, and `#` a run of
  /// digits.
  std::vector<std::string> temp_suffixes;
  /// Where installers and packages put plugins, whether or not the runtime looks there.
  std::vector<HostPath> usual_bin_dirs;
  /// Patterns for the name of a config's file, network or bridge. These are for the configs that come with a
  /// runtime. Pods start on such a network, but reach no other node.
  std::vector<std::string> samples;
  /// The same for Podman's networks, whose containers no runtime of the kubelet's knows.
  std::vector<std::string> podmans;
  /// By pattern for a config's name: another product whose agent that config's product runs too.
  std::map<std::string, std::string> borrowed_agents;
  /// By plugin: where it keeps the configs that it will call again on DEL.
  std::map<std::string, std::vector<HostPath>> replays_own_cache;
  /// By plugin: where it keeps a copy of its delegate's config for each pod.
  std::map<std::string, HostPath> keeps_own_cache;
  /// Where, in /var/lib/cni, runtimes and plugins keep what they know of each pod.
  std::vector<std::string> state_dirs;
  /// The reference plugins, which any product may ship or chain.
  std::set<std::string> reference;
};

[[nodiscard]] const PluginFacts& plugin_facts();

[[nodiscard]] bool is_temp_name(std::string_view name);

/// The versions of CNI in a plugin's reply to `VERSION`. Empty if the reply is of no use.
[[nodiscard]] std::set<std::string> versions_in_reply(std::string_view reply);

}  // namespace hosthook::cni
