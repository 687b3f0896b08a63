#include "plan/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "kinds/chain/plan_plugin.hpp"

namespace hosthook {
namespace {

bool is_volatile(const HostPath& path) {
  return std::ranges::any_of(std::array{"/run", "/var/run", "/tmp", "/dev/shm"},
                             [&](const char* dir) { return HostPath::literal(dir).contains(path); });
}

}  // namespace

Primary primary_after(const Forecast& forecast, const Place& net_dir) {
  Primary primary{.net_dir = net_dir.given};
  const auto configs = configs_in_runtime_order(forecast, net_dir);
  if (!configs) primary.problem = configs.error().what + ": " + configs.error().cause;
  if (!configs || configs->empty()) return primary;

  primary.config = configs->front().given;
  primary.problem = problem_with(forecast, configs->front()).value_or("");
  if (const auto doubt = doubt_about_primary(forecast, *configs)) primary.problem = *doubt;
  const std::size_t loaded = std::min(configs->size(), forecast.survey->dirs.configs_loaded);
  for (std::size_t index = 1; index < loaded && primary.problem.empty(); ++index) {
    const Place& config = configs->at(index);
    if (const auto problem = problem_with(forecast, config))
      primary.problem = fmt::format("pods join {} too, and {}", config.given.str(), *problem);
  }
  return primary;
}

void name_affected_pods(const FinalDraft& draft, const Place& net_dir, Primary& primary) {
  const auto needs_of_primary = [&](const Forecast& state) {
    const auto configs = configs_in_runtime_order(state, net_dir).value_or(std::vector<Place>{});
    if (configs.empty()) return cni::Needs{};
    cni::Needs needs = cni::needs_of(state.text_or_empty(configs.front().path));
    for (const std::string& plugin : plugins_run_for(state, configs.front())) needs.plugins.insert(plugin);
    return needs;
  };
  if (draft.survey->pods.empty()) return;
  const cni::Needs before = needs_of_primary(Forecast{*draft.survey});
  const cni::Needs after = needs_of_primary(draft);

  std::set<std::string> departed;
  std::ranges::set_difference(before.plugins, after.plugins, std::inserter(departed, departed.end()));
  const bool replaced = !departed.empty() || before.network != after.network;
  for (const auto& [path, entry] : draft.ahead.at(draft.name).files) {
    if (entry.plugin && !draft.exists_after(path)) departed.insert(path.name());
  }
  for (const auto& [name, networks, plugins, replayed] : draft.survey->pods) {
    const bool strands = replaced && !primary.config && !replayed;
    const bool lost_plugin =
        std::ranges::any_of(plugins, [&](const auto& plugin) { return departed.contains(plugin); });
    const bool lost_network =
        networks.empty() ? replaced : networks.contains(before.network) && before.network != after.network;
    if (strands || lost_plugin || lost_network)
      (strands ? primary.stranded : primary.restart).push_back(name);
  }
}

void warn_about_config(FinalDraft& draft, const Place& config, const std::map<HostPath, FileEntry>& files) {
  const auto read = draft.text_after(config.path);
  if (!read || !*read) return;
  const std::string& text = **read;
  const auto warn = [&](const std::string& problem) {
    draft.warnings.push_back(config.given.str() + ": " + problem);
  };
  const cni::Needs needs = cni::needs_of(text);
  if (const auto defect = cni::defect(config.path.name(), text))
    warn("a runtime will not load it: " + *defect);
  if (const auto defect = cni::defect_since_1_1(config.path.name(), text))
    warn("a runtime that knows CNI 1.1 will not load it: " + *defect);
  if (const auto missing = missing_plugin(draft, draft.bin_dir, text)) {
    warn(*missing);
  } else {
    for (const Unrunnable& each : unrunnable_plugins_of(draft, text))
      warn(fmt::format("it calls {}, which cannot run: {}", each.plugin, each.why));
  }
  if (is_volatile(config.given)) return;
  for (const HostPath& path : needs.paths) {
    const bool needed = needs.kubeconfigs.contains(path.str()) || files.contains(path);
    if (needed && is_volatile(path)) {
      warn(fmt::format("it survives a reboot but {} does not, so pods will fail until that is written again",
                       path.str()));
    }
  }
}

std::vector<std::string> warnings_of_order(const Forecast& forecast, const Manifest& manifest,
                                           const std::vector<Place>& configs) {
  const auto is_placed = [&](const HostPath& path) {
    const auto file = manifest.files.find(path);
    return file != manifest.files.end() ? !file->second.held : manifest.found.contains(path);
  };
  const auto is_own = [&](const Place& config) {
    if (!cni::is_list_name(config.path.str())) return is_placed(config.path);
    // Chaining may have made this list of a config of ours.
    const HostPath single = config.path.parent() / cni::name_of_the_other_form(config.path.name());
    return is_placed(config.path) || (is_placed(single) && !forecast.exists_after(single));
  };
  const auto rival = std::ranges::find_if_not(configs, is_own);
  std::vector<std::string> warnings;
  for (std::size_t index = forecast.survey->dirs.configs_loaded; index < configs.size(); ++index) {
    const Place& config = configs[index];
    if (rival == configs.end() || rival->path > config.path || !is_own(config)) continue;
    warnings.push_back(fmt::format("{} sorts after {}, so the runtime does not use it for pods",
                                   config.given.str(), rival->given.str()));
  }
  return warnings;
}

std::string others_in(const Ledger& ledger) {
  std::vector<std::string> names;
  for (const auto& [name, manifest] : ledger) names.push_back(name);
  return names.empty() ? "" : "; this node has " + some_of(names);
}

}  // namespace hosthook
