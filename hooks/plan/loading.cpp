#include "plan/loading.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hosthook {
namespace {

std::vector<Place> with_parts(const Forecast& forecast, const Place& config) {
  std::vector<Place> files = parts_of(forecast, config).value_or(std::vector<Place>{});
  files.insert(files.begin(), config);
  return files;
}

/// Names the file that has the fault, unless that is the config itself.
std::string attribute_fault(const Place& file, const Place& config, const std::string& fault) {
  return file.path == config.path ? fault : fmt::format("{} belongs to it, and {}", file.given.str(), fault);
}

/// Why a runtime of today refuses a config, or why we cannot read it.
std::optional<std::string> load_failure(const Forecast& forecast, const Place& config) {
  for (const Place& file : with_parts(forecast, config)) {
    const auto text =
        forecast.text_after(file.path).value_or(fail(Errc::Obstructed, {}, "it leads to no regular file"));
    if (!text) return attribute_fault(file, config, text.error().cause);
    if (const auto defect = cni::defect(file.path.name(), *text))
      return attribute_fault(file, config, *defect);
  }
  if (auto defect = defect_for_newer_runtimes(forecast, config)) return defect;
  if (const auto parts = parts_of(forecast, config); !parts) return parts.error().cause;
  if (plugins_run_for(forecast, config).empty())
    return "it has no plugins, in it or in a directory of its name";
  return std::nullopt;
}

bool is_readable(const Forecast& forecast, const Place& config) {
  return parts_of(forecast, config) &&
         std::ranges::all_of(with_parts(forecast, config), [&](const Place& file) {
           const auto text = forecast.text_after(file.path).value_or("");
           return text && !cni::beyond_our_limits(*text);
         });
}

/// CRI-O does not look for the plugins that these call in turn, such as one for addresses.
std::optional<std::string> missing_direct_plugin(const Forecast& forecast, const Place& config) {
  for (const std::string& plugin : plugins_run_for(forecast, config)) {
    if (!will_have_plugin(forecast, forecast.bin_dir, plugin))
      return fmt::format("it calls {}, which is not in {}", plugin, forecast.bin_dir.str());
  }
  return std::nullopt;
}

}  // namespace

Result<std::vector<Place>> parts_of(const Forecast& forecast, const Place& config) {
  const std::string dir = cni::parts_dir(config.path.name(), forecast.text_or_empty(config.path));
  if (dir.empty()) return std::vector<Place>{};
  std::vector<Place> parts = TRY(forecast.configs_after(config.parent() / dir));
  std::erase_if(parts, [](const Place& part) { return !cni::is_part_name(part.path.str()); });
  return parts;
}

std::optional<std::string> defect_for_newer_runtimes(const Forecast& forecast, const Place& config) {
  const std::string text = forecast.text_or_empty(config.path);
  const std::string dir = cni::parts_dir(config.path.name(), text);
  if (!dir.empty() && forecast.view.at(config.path.parent() / dir).is(FileType::File))
    return fmt::format("the file {} beside it has the name that is meant for the directory of its plugins",
                       dir);
  return cni::defect_since_1_1(config.path.name(), text);
}

bool is_part(const Forecast& forecast, const HostPath& path) {
  if (!cni::is_part_name(path.str())) return false;
  const auto net_dir = forecast.survey->net_dirs.find(path.parent().parent());
  if (net_dir == forecast.survey->net_dirs.end()) return false;
  const auto has_it = [&](const Place& config) {
    return cni::parts_dir(config.path.name(), forecast.text_or_empty(config.path)) == path.parent().name();
  };
  return std::ranges::any_of(forecast.configs_after(net_dir->second).value_or(std::vector<Place>{}), has_it);
}

std::vector<std::string> plugins_run_for(const Forecast& forecast, const Place& config) {
  std::vector<std::string> plugins;
  for (const Place& file : with_parts(forecast, config))
    std::ranges::move(cni::types_in(file.path.name(), forecast.text_or_empty(file.path)),
                      std::back_inserter(plugins));
  return plugins;
}

bool will_have_plugin(const Forecast& forecast, const HostPath& bin_dir, const std::string& plugin) {
  const auto has = [&](const Place& dir) { return forecast.exists_after(dir.path / plugin); };
  return has(Place::at(bin_dir)) || std::ranges::any_of(forecast.survey->dirs.searched, has);
}

std::optional<std::string> missing_plugin(const Forecast& forecast, const HostPath& bin_dir,
                                          const std::string& config) {
  const cni::Needs needs = cni::needs_of(config);
  for (const std::string& plugin : needs.certain) {
    // A config's own `binDir` was not looked at, and may have any plugin.
    if (std::ranges::any_of(needs.dirs_for(plugin), [&](const HostPath& dir) { return dir != bin_dir; }))
      continue;
    if (!will_have_plugin(forecast, bin_dir, plugin))
      return fmt::format("it calls {}, which is not in {}", plugin, bin_dir.str());
  }
  return std::nullopt;
}

std::optional<std::string> problem_with(const Forecast& forecast, const Place& config) {
  if (auto failure = load_failure(forecast, config)) return failure;
  for (const Place& file : with_parts(forecast, config)) {
    if (const auto missing = missing_plugin(forecast, forecast.bin_dir, forecast.text_or_empty(file.path)))
      return attribute_fault(file, config, *missing);
  }
  return std::nullopt;
}

std::optional<std::string> reason_to_skip(const Forecast& forecast, const Place& config) {
  if (forecast.survey->dirs.runtime != RuntimeKind::CriO || !is_readable(forecast, config))
    return std::nullopt;
  if (auto failure = load_failure(forecast, config)) return failure;
  return forecast.survey->dirs.sees_every_bin_dir ? missing_direct_plugin(forecast, config) : std::nullopt;
}

std::optional<std::string> doubt_about_primary(const Forecast& forecast, const std::vector<Place>& configs) {
  const NodeDirs& dirs = forecast.survey->dirs;
  if (dirs.runtime != RuntimeKind::CriO || dirs.sees_every_bin_dir) return std::nullopt;
  const auto missing = missing_direct_plugin(forecast, configs.front());
  if (!missing) return std::nullopt;
  const auto rival = std::ranges::find_if(configs, [&](const Place& config) {
    return !load_failure(forecast, config) && !missing_direct_plugin(forecast, config);
  });
  if (rival == configs.end()) return std::nullopt;
  return fmt::format(
      "{}, so CRI-O uses {} instead, unless it has another bin dir that cannot be seen from here", *missing,
      rival->path.name());
}

Result<std::vector<Place>> configs_in_runtime_order(const Forecast& forecast, const Place& net_dir) {
  std::vector<Place> configs = TRY(forecast.configs_after(net_dir));
  const std::string& wanted = forecast.survey->dirs.default_network;
  const auto is_allowed = [&](const Place& config) {
    return wanted.empty() || cni::needs_of(forecast.text_or_empty(config.path)).network == wanted;
  };
  auto chosen = std::ranges::find_if(
      configs, [&](const Place& config) { return is_allowed(config) && !reason_to_skip(forecast, config); });
  if (chosen == configs.end()) chosen = std::ranges::find_if(configs, is_allowed);
  if (chosen != configs.end()) std::rotate(configs.begin(), chosen, chosen + 1);
  return configs;
}

}  // namespace hosthook
