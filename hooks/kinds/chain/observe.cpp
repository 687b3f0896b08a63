#include "kinds/chain/observe.hpp"

#include <algorithm>

#include "host/executable.hpp"
#include "kinds/chain/plan_own_configs.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {
namespace {

HostPath resolved(const Root& root, const HostPath& path) {
  return root.resolve(path).map(&Resolved::path).value_or(path);
}

/// Where a symlink that the recipe places at `path` will point.
std::optional<HostPath> target_of_wanted_link(const Root& root, const Wanted& wanted, const HostPath& path) {
  const auto want = wanted.paths.find(path);
  if (want == wanted.paths.end() || want->second.image->content.kind != FileType::Symlink)
    return std::nullopt;
  const HostPath target = path.parent().follow(want->second.image->content.target);
  if (target.is_root()) return std::nullopt;
  return resolved(root, target.parent()) / target.name();
}

std::optional<std::string> defect_or_error(const Result<std::optional<std::string>>& defect) {
  return defect ? *defect : "could not be read: " + defect.error().cause;
}

/// A container has only some of the host's directories, and a symlink may lead out of them, as on k3s.
bool is_out_of_sight(const Surveyor& surveyor, const HostPath& path) {
  const Root& root = surveyor.node->root;
  const auto is_bin_dir = [&](const Place& dir) { return dir.path == path.parent(); };
  return !std::ranges::any_of(surveyor.survey.dirs.searched, is_bin_dir) &&
         has_narrow_mounts(*surveyor.node) && !root.is_mounted_in(path).value_or(true);
}

PluginFile look_at_plugin(const Surveyor& surveyor, const HostPath& path) {
  const Root& root = surveyor.node->root;
  PluginFile file{.leads_to = resolved(root, path),
                  .leads_to_once_placed = target_of_wanted_link(root, *surveyor.wanted, path)};
  const auto kind = root.kind_of(path);
  if (!kind || *kind == FileType::File) {
    file.is_there = true;
    file.defect = defect_or_error(why_it_cannot_run(root, path));
  } else if (!*kind) {
    file.is_there = is_out_of_sight(surveyor, file.leads_to);
  }
  const auto want = surveyor.wanted->paths.find(path);
  if (want != surveyor.wanted->paths.end() && want->second.image->content.kind == FileType::File)
    file.defect_once_placed = defect_or_error(why_it_would_not_run(root, path, *want->second.image));
  return file;
}

/// Those that the configs on the node call.
std::set<std::string> plugins_in_configs(const Surveyor& surveyor) {
  std::set<std::string> plugins;
  for (const auto& [path, text] : surveyor.observer.snapshot().texts) {
    if (text && surveyor.survey.is_config(path)) plugins.merge(cni::needs_of(*text).certain);
  }
  std::erase_if(plugins, [](const std::string& name) { return !is_file_name(name); });
  return plugins;
}

void note_wanted_configs(Surveyor& surveyor) {
  if (surveyor.focus.goal != Goal::Install && surveyor.focus.goal != Goal::Upkeep) return;
  for (const auto& [path, want] : surveyor.wanted->paths) {
    if (const auto own = surveyor.survey.is_config(path) ? outline_of(want) : std::nullopt)
      surveyor.survey.wanted_configs[surveyor.focus.names.at(0)].push_back(*own);
  }
}

void observe_plugins(Surveyor& surveyor) {
  std::vector<Place> dirs = surveyor.survey.dirs.searched;
  std::set<std::string> plugins;
  if (surveyor.focus.goal == Goal::Other && !surveyor.manifests.empty()) {
    plugins = plugins_in_configs(surveyor);
    for (const Manifest* manifest : surveyor.manifests) {
      dirs.push_back(manifest->bin_dir);
      for (const ChainEntry& entry : manifest->chain) plugins.insert(entry.type);
    }
  }
  for (const HostPath& path : paths_of_plugins(surveyor.node->root, dirs, *surveyor.wanted, plugins))
    surveyor.survey.plugin_files[path] = look_at_plugin(surveyor, path);
}

}  // namespace

std::set<HostPath> paths_of_plugins(const Root& root, const std::vector<Place>& bin_dirs,
                                    const Wanted& wanted, std::set<std::string> plugins) {
  std::vector<HostPath> todo;
  for (const auto& [path, want] : wanted.paths) plugins.merge(want.called_plugins());
  for (const ChainEntry& entry : wanted.chain) plugins.insert(entry.type);
  for (const std::string& plugin : plugins) {
    for (const Place& dir : bin_dirs) todo.push_back(dir.path / plugin);
  }
  std::set<HostPath> paths;
  while (!todo.empty()) {
    const HostPath path = todo.back();
    todo.pop_back();
    if (!paths.insert(path).second) continue;
    todo.push_back(resolved(root, path));
    if (const auto target = target_of_wanted_link(root, wanted, path)) todo.push_back(*target);
  }
  return paths;
}

Result<> ChainKind::locate(const Payload& payload, Locator& /*locator*/, Wishes& wishes) {
  wishes.chain = payload.recipe.chain;
  wishes.chain_into = payload.recipe.chain_into;
  return {};
}

Result<> ChainKind::observe(Surveyor& surveyor) {
  for (const Manifest* manifest : surveyor.manifests) {
    for (const auto& [path, config] : manifest->chained) surveyor.add_net_dir(config.place.parent());
  }
  // A config that has our entries may have been given any name.
  std::set<HostPath> chained_dirs;
  for (const auto& [name, manifest] : surveyor.survey.stored.ledger) {
    for (const auto& [path, config] : manifest.chained) chained_dirs.insert(path.parent());
  }
  for (const CopiedBase& copy : surveyor.survey.copies) {
    if (chained_dirs.contains(copy.from.path)) chained_dirs.insert(copy.to.path);
  }
  for (const auto& [path, dir] : surveyor.survey.net_dirs) {
    if (chained_dirs.contains(path)) surveyor.observer.read_every_file(dir);
  }
  observe_plugins(surveyor);
  note_wanted_configs(surveyor);
  return {};
}

}  // namespace hosthook
