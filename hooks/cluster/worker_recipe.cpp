#include "cluster/worker_recipe.hpp"

#include <fmt/format.h>

#include "cluster/worker.hpp"
#include "node/node.hpp"

namespace hosthook::cluster {

Result<Recipe> recipe_for(const WorkerSettings& worker, const std::string& text, const std::string& origin) {
  const auto dir = [](const std::string& given, const char* fallback) {
    return HostPath{}.follow(given.empty() ? fallback : given);
  };
  return parse_recipe(text, origin,
                      {.bin_dir = dir(worker.bin_dir, kDefaultBinDir),
                       .net_dir = dir(worker.net_dir, kDefaultNetDir),
                       .kubelet_dir = dir(worker.kubelet_dir, kDefaultKubeletDir),
                       .environment = [](const std::string& /*name*/) { return std::nullopt; },
                       .paths_only = true});
}

std::vector<RecipePath> unmounted_paths(const Recipe& recipe, const WorkerSettings& worker) {
  std::vector<RecipePath> paths;
  for (const FileRule& rule : recipe.files) paths.push_back(rule.where);
  for (const GeneratedRule& rule : recipe.generated) paths.push_back(rule.where);
  for (const SocketRule& rule : recipe.sockets) paths.push_back(rule.where);
  std::erase_if(paths, [&](const RecipePath& each) { return is_mounted(worker, each.path); });
  return paths;
}

Result<> check_mounts(const Recipe& recipe, const WorkerSettings& worker) {
  const std::vector<RecipePath> paths = unmounted_paths(recipe, worker);
  if (paths.empty()) return {};
  return recipe_error(
      recipe.origin,
      {.cause = fmt::format("line {}: workers do not mount {}", paths.front().line, paths.front().path.str()),
       .remedy = "give its directory with --host-path, or the chart's extraHostPaths"});
}

}  // namespace hosthook::cluster
