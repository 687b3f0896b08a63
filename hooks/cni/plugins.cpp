#include "cni/plugins.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/network_claim.hpp"
#include "cni/config.hpp"

namespace hosthook::cni {
namespace {

PluginFacts load() {
  const Json json = Json::parse(
#include "plugins.json.inc"
  );
  PluginFacts facts;
  json.at("calledForEveryPod").get_to(facts.called_for_every_pod);
  json.at("callsUnlessNamed").get_to(facts.calls_unless_named);
  json.at("readsUnlessNamed").get_to(facts.reads_unless_named);
  json.at("notPlugins").get_to(facts.not_plugins);
  json.at("resolvesNestedTypesItself").get_to(facts.resolves_nested_types_itself);
  json.at("tempSuffixes").get_to(facts.temp_suffixes);
  json.at("stateDirs").get_to(facts.state_dirs);
  json.at("reference").get_to(facts.reference);
  json.at("samples").get_to(facts.samples);
  json.at("podmans").get_to(facts.podmans);
  json.at("borrowedAgents").get_to(facts.borrowed_agents);
  for (const Json& dir : json.at("usualBinDirs"))
    facts.usual_bin_dirs.push_back(HostPath::literal(dir.get<std::string>()));
  for (const auto& [plugin, dirs] : json.at("replaysOwnCache").items()) {
    for (const Json& dir : dirs)
      facts.replays_own_cache[plugin].push_back(HostPath::literal(dir.get<std::string>()));
  }
  for (const auto& [plugin, dir] : json.at("defaultBinDirs").items())
    facts.default_bin_dirs[plugin] = HostPath::literal(dir.get<std::string>());
  for (const auto& [plugin, dir] : json.at("keepsOwnCache").items())
    facts.keeps_own_cache[plugin] = HostPath::literal(dir.get<std::string>());
  return facts;
}

}  // namespace

const PluginFacts& plugin_facts() {
  static const PluginFacts facts = load();
  return facts;
}

bool is_temp_name(std::string_view name) {
  const auto matches = [&](const std::string& suffix) {
    return claim_matches("*.conf*" + suffix, name) || claim_matches("*.json" + suffix, name);
  };
  return !is_config_name(name) && std::ranges::any_of(plugin_facts().temp_suffixes, matches);
}

std::set<std::string> versions_in_reply(std::string_view reply) {
  const Json json = parse_json(reply).value_or(Json{});
  const Json& listed = json_at(json, "supportedVersions");
  if (!listed.is_array() || !std::ranges::all_of(listed, &Json::is_string)) return {};
  return listed.get<std::set<std::string>>();
}

}  // namespace hosthook::cni
