#include "cluster/worker_recipe.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "cluster/worker.hpp"
#include "node/node.hpp"
#include "recipe/built_in.hpp"
#include "recipe/trimming.hpp"

namespace hosthook::cluster {
namespace {

Variables variables_for(const WorkerSettings& worker) {
  const auto dir = [](const std::string& given, const char* fallback) {
    return HostPath{}.follow(given.empty() ? fallback : given);
  };
  return {.bin_dir = dir(worker.bin_dir, kDefaultBinDir),
          .net_dir = dir(worker.net_dir, kDefaultNetDir),
          .kubelet_dir = dir(worker.kubelet_dir, kDefaultKubeletDir),
          .environment = [](const std::string& /*name*/) { return std::nullopt; },
          .paths_only = true};
}

}  // namespace

Result<Recipe> recipe_for(const WorkerSettings& worker, const std::string& text, const std::string& origin) {
  return parse_recipe(text, origin, variables_for(worker));
}

Recipe recipe_in_pod(const std::string& text_or_name) {
  const auto built_in = built_in_texts().find(text_or_name);
  const std::string text{built_in != built_in_texts().end() ? built_in->second : text_or_name};
  // A path that only the pod can fill in must not hide the recipe's network.
  Variables variables = variables_for({});
  variables.on_unset = [](const std::string& /*name*/, int /*line*/) {};
  return parse_recipe(text, {}, variables).value_or(Recipe{});
}

const std::map<std::string, WriterNames>& built_in_writers() {
  static const auto all = [] {
    std::map<std::string, WriterNames> found;
    for (const auto& [name, text] : built_in_texts()) found[name] = recipe_in_pod(name).writers;
    return found;
  }();
  return all;
}

std::vector<RecipePath> unmounted_paths(const Recipe& recipe, const WorkerSettings& worker) {
  std::vector<RecipePath> paths;
  for (const FileRule& rule : recipe.files) paths.push_back(rule.where);
  for (const GeneratedRule& rule : recipe.generated) paths.push_back(rule.where);
  for (const SocketRule& rule : recipe.sockets) paths.push_back(rule.where);
  std::erase_if(paths, [&](const RecipePath& each) { return is_mounted(worker, each.path); });
  return paths;
}

void mount_from(const std::set<HostPath>& volumes, const Recipe& recipe, WorkerSettings& worker) {
  for (const RecipePath& each : unmounted_paths(recipe, worker)) {
    const auto holds = [&](const HostPath& dir) {
      // A leftover in /run is no reason to mount the runtime's socket.
      const bool too_wide = recipe.built_in && !each.base && dir.parent().is_root();
      return !too_wide && dir != each.path && dir.contains(each.path);
    };
    const auto deepest = std::ranges::find_if(volumes.rbegin(), volumes.rend(), holds);
    if (deepest != volumes.rend() && !is_mounted(worker, each.path))
      worker.host_paths.push_back(deepest->str());
  }
}

Adoption adoption_for(const std::string& text, const WorkerSettings& worker) {
  Recipe recipe = recipe_for(worker, text, {}).value_or(Recipe{});
  const std::string mounted = leave_unmounted(recipe, std::bind_front(is_mounted, worker), text);
  return {.text = text_for_workers(mounted), .leaves = recipe.leaves};
}

Result<> check_mounts(Recipe recipe, const WorkerSettings& worker) {
  leave_unmounted(recipe, std::bind_front(is_mounted, worker));
  std::erase_if(recipe.files, [](const FileRule& rule) { return rule.optional; });
  const std::vector<RecipePath> paths = unmounted_paths(recipe, worker);
  if (paths.empty()) return {};
  return recipe_error(
      recipe.origin,
      {.cause = fmt::format("line {}: workers do not mount {}", paths.front().line, paths.front().path.str()),
       .remedy = "give its directory with --host-path, or the chart's extraHostPaths"});
}

}  // namespace hosthook::cluster
