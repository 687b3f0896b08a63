#include "kinds/chain/plan_plugin.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.hpp"
#include "cni/plugins.hpp"
#include "host/executable.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

/// What a path will lead to. Only `is_there` and `defect` are filled in.
PluginFile plugin_file_after(const Forecast& forecast, HostPath path) {
  for (int hops = 0; hops < limits::kSymlinkHops; ++hops) {
    const auto seen = forecast.survey->plugin_files.find(path);
    if (seen == forecast.survey->plugin_files.end()) return {.is_there = forecast.exists_after(path)};
    const PluginFile& file = seen->second;
    const auto edit = forecast.edits.find(path);
    if (edit == forecast.edits.end()) {
      if (file.leads_to == path) return file;
      path = file.leads_to;
    } else if (edit->second.image && file.leads_to_once_placed) {
      path = *file.leads_to_once_placed;
    } else {
      return {.is_there = static_cast<bool>(edit->second.image), .defect = file.defect_once_placed};
    }
  }
  return {};
}

/// CRI-O's packages keep the reference plugins in a second bin dir, which a pod does not mount.
bool is_in_a_bin_dir_out_of_sight(const Forecast& forecast, const std::string& plugin) {
  const NodeDirs& dirs = forecast.survey->dirs;
  const std::set<std::string>& reference = cni::plugin_facts().reference;
  const auto is_in_sight = [&](const std::string& each) {
    return will_have_plugin(forecast, forecast.bin_dir, each);
  };
  return dirs.runtime == RuntimeKind::CriO && !dirs.sees_every_bin_dir && reference.contains(plugin) &&
         std::ranges::none_of(reference, is_in_sight);
}

}  // namespace

std::optional<Unrunnable> why_plugin_cannot_run(const Forecast& forecast, const std::string& plugin) {
  std::vector<Place> dirs = forecast.survey->dirs.searched;
  if (std::ranges::count(dirs, forecast.bin_dir, &Place::path) == 0)
    dirs.insert(dirs.begin(), Place::at(forecast.bin_dir));
  std::vector<std::string> names;
  for (const Place& dir : dirs) {
    // The runtime runs the first file that it finds, whether or not a later one is better.
    const PluginFile file = plugin_file_after(forecast, dir.path / plugin);
    if (file.is_there && file.defect)
      return Unrunnable{.plugin = plugin,
                        .why = fmt::format("{} {}", (dir.given / plugin).str(), *file.defect),
                        .certain = *file.defect != kUnknownFormat};
    if (file.is_there) return std::nullopt;
    names.push_back(dir.given.str());
  }
  if (is_in_a_bin_dir_out_of_sight(forecast, plugin)) return std::nullopt;
  return Unrunnable{.plugin = plugin,
                    .why = fmt::format("{} is not in {}", plugin, fmt::join(names, " or "))};
}

std::vector<Unrunnable> unrunnable_plugins_of(const Forecast& forecast, const std::string& config) {
  const cni::Needs needs = cni::needs_of(config);
  const auto is_another_dir = [&](const HostPath& dir) { return dir != forecast.bin_dir; };
  std::vector<Unrunnable> plugins;
  for (const std::string& plugin : needs.certain) {
    // A config's own `binDir` was not looked at, and may have any plugin.
    if (!is_file_name(plugin) || std::ranges::any_of(needs.dirs_for(plugin), is_another_dir)) continue;
    const auto unrunnable = why_plugin_cannot_run(forecast, plugin);
    if (unrunnable && unrunnable->certain) plugins.push_back(*unrunnable);
  }
  return plugins;
}

Line Unrunnable::line_for(const Place& config, bool is_chained) const {
  std::string reason = fmt::format("the entry for {} waits until that plugin can run: {}", plugin, why);
  if (is_chained)
    reason = fmt::format("it calls {}, which {} every pod: {}", plugin, certain ? "fails" : "may fail", why);
  return {.verdict = is_chained && !certain ? Verdict::Kept : Verdict::Blocked,
          .place = config,
          .reason = reason};
}

}  // namespace hosthook
