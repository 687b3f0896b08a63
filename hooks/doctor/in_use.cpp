#include "doctor/in_use.hpp"

#include <algorithm>

#include "cni/plugins.hpp"
#include "plan/loading.hpp"

namespace hosthook::doctor {
namespace {

bool has_a_name_like(const Config& config, const std::vector<std::string>& patterns) {
  std::set<std::string> names = config.needs.bridges;
  names.insert({config.place.path.name(), config.needs.network});
  return std::ranges::find_first_of(patterns, names, name_matches) != patterns.end();
}

}  // namespace

Config Config::at(const Forecast& forecast, const Place& place) {
  const std::string text = forecast.text_or_empty(place.path);
  return {.place = place, .text = text, .needs = cni::needs_of(text)};
}

bool Config::hands_pods_to(const Config& other) const {
  return other.place.path != place.path &&
         (needs.delegated.contains(other.place.path.name()) || needs.delegated.contains(other.needs.network));
}

bool Config::is_podmans() const { return has_a_name_like(*this, cni::plugin_facts().podmans); }

bool Config::is_sample() const { return is_podmans() || has_a_name_like(*this, cni::plugin_facts().samples); }

std::vector<Config> configs_of(const Forecast& forecast) {
  std::vector<Config> configs;
  for (const Place& place :
       configs_in_runtime_order(forecast, forecast.survey->dirs.net).value_or(std::vector<Place>{}))
    configs.push_back(Config::at(forecast, place));
  return configs;
}

std::vector<Config> configs_in_use(const Forecast& forecast) {
  const std::vector<Config> all = configs_of(forecast);
  const auto loaded = static_cast<std::ptrdiff_t>(std::min(all.size(), forecast.survey->dirs.configs_loaded));
  std::vector<Config> used{all.begin(), all.begin() + loaded};
  std::copy_if(all.begin() + loaded, all.end(), std::back_inserter(used), [&](const Config& config) {
    return std::any_of(all.begin(), all.begin() + loaded,
                       [&](const Config& wrapper) { return wrapper.hands_pods_to(config); });
  });
  return used;
}

bool is_only_loopback(const Forecast& forecast, const Place& config) {
  const std::vector<std::string> plugins = plugins_run_for(forecast, config);
  return !plugins.empty() && std::ranges::all_of(plugins, [](const std::string& type) {
    return cni::plugin_facts().called_for_every_pod.contains(type);
  });
}

bool has_a_network(const Forecast& forecast) {
  return std::ranges::any_of(configs_of(forecast),
                             [&](const Config& config) { return !is_only_loopback(forecast, config.place); });
}

bool is_plugin_of(const Recipe& product, const std::string& plugin) {
  const auto is_signed_by_it = [&](const GeneratedRule& rule) {
    return rule.signature.plugins.contains(plugin);
  };
  return std::ranges::any_of(product.generated, is_signed_by_it) ||
         std::ranges::count(product.chain, plugin, &ChainEntry::type) != 0;
}

bool names_config(const GeneratedRule& rule, const Place& config) {
  return !rule.signature.empty() && name_matches(rule.where.path.name(), config.path.name());
}

const Recipe* running_network_of(const Evidence& evidence, const Config& config) {
  const auto describes_it = [&](const GeneratedRule& rule) {
    return names_config(rule, config.place) && cni::bears(config.text, rule.signature);
  };
  // A product that chains itself to other networks is not one itself.
  const auto product = std::ranges::find_if(evidence.products, [&](const Recipe& each) {
    return evidence.agents.running.contains(each.name) && each.chain.empty() &&
           std::ranges::any_of(each.generated, describes_it);
  });
  return product != evidence.products.end() ? &*product : nullptr;
}

std::vector<cni::Addressing> addressing_of(const Evidence& evidence, const std::vector<Config>& configs) {
  std::vector<cni::Addressing> all;
  for (const Config& config : configs)
    std::ranges::move(cni::addressing_of(config.text), std::back_inserter(all));
  for (cni::Addressing& addressing : all) {
    const auto file = evidence.subnet_files.find(addressing.subnet_file.value_or(HostPath{}));
    if (file != evidence.subnet_files.end()) addressing.read_subnet_file(file->second);
  }
  return all;
}

}  // namespace hosthook::doctor
