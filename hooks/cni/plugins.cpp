#include "cni/plugins.hpp"

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace hosthook::cni {
namespace {

PluginFacts load() {
  const Json json = Json::parse(
#include "plugins.json.inc"
  );
  PluginFacts facts;
  json.at("calledForEveryPod").get_to(facts.called_for_every_pod);
  json.at("callsUnlessNamed").get_to(facts.calls_unless_named);
  json.at("notPlugins").get_to(facts.not_plugins);
  json.at("reference").get_to(facts.reference);
  for (const auto& [plugin, dirs] : json.at("replaysOwnCache").items()) {
    for (const Json& dir : dirs)
      facts.replays_own_cache[plugin].push_back(HostPath::literal(dir.get<std::string>()));
  }
  return facts;
}

}  // namespace

const PluginFacts& plugin_facts() {
  static const PluginFacts facts = load();
  return facts;
}

}  // namespace hosthook::cni
