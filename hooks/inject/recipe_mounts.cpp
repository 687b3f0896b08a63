#include "inject/recipe_mounts.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"
#include "cluster/worker.hpp"
#include "kinds/sysctls/host.hpp"
#include "node/node.hpp"

namespace hosthook::inject {
namespace {

/// In the order of their names, as in the chart.
enum class PathUse : std::uint8_t { Optional, Pattern, Required, Sysctl, When };

struct UsedPath {
  std::string path;
  PathUse use;
};

std::string with_defaults(std::string path) {
  for (std::size_t open = path.find("${env."); open != std::string::npos;
       open = path.find("${env.", open + 1)) {
    const std::size_t close = path.find('}', open);
    const std::size_t colon = path.find(":-", open);
    if (close != std::string::npos && colon < close)
      path.replace(open, close + 1 - open, path.substr(colon + 2, close - colon - 2));
  }
  return path;
}

/// Required paths come first, and a path comes before those above it, since its mount may serve them too.
/// A sysctl's group counts as the path of a file there.
std::vector<UsedPath> paths_in(const Json& recipe) {
  std::vector<UsedPath> paths;
  for (const Json& file : json_at(recipe, "files")) {
    const PathUse use = json_at(file, "optional") == true ? PathUse::Optional : PathUse::Required;
    paths.push_back({.path = string_at(file, "path"), .use = use});
    for (const char* key : {"/when/socket", "/when/file"})
      paths.push_back({.path = string_at(file, key), .use = PathUse::When});
  }
  for (const char* key : {"generated", "sockets"}) {
    for (const Json& entry : json_at(recipe, key))
      paths.push_back({.path = string_at(entry, "path"), .use = PathUse::Pattern});
  }
  std::set<std::string> groups;
  for (const auto& item : json_at(recipe, "sysctls").items())
    groups.insert(item.key().substr(0, item.key().find_first_not_of("abcdefghijklmnopqrstuvwxyz")));
  groups.erase("");
  for (const std::string& group : groups)
    paths.push_back({.path = fmt::format("{}/{}/*", sysctl::kTop, group), .use = PathUse::Sysctl});
  for (UsedPath& each : paths) each.path = with_defaults(each.path);
  std::ranges::sort(paths, std::greater{}, [](const UsedPath& each) {
    return std::tuple{each.use == PathUse::Required, each.path + ' ', each.use};
  });
  return paths;
}

/// The kubelet makes a directory that is missing, and the pod never starts where it cannot. So unless the
/// recipe requires the path, a tree that may be read-only is mounted from its top, which every node has.
/// But no mount may hold a usual directory, which could be a symlink that leads out of it.
std::optional<HostPath> directory_for(std::string path, PathUse use, const cluster::WorkerSettings& usual) {
  if (const std::size_t open = std::min(path.find('*'), path.find("${")); open != std::string::npos)
    path = path.substr(0, open) + 'x';
  const HostPath dir = HostPath{}.follow(path).parent();
  if (dir.is_root()) return std::nullopt;
  const std::string top = dir.names_below({}).front();
  std::vector<HostPath> choices;
  if (use != PathUse::Required && (top == "usr" || top == "opt" || top == "etc" || top == "sys")) {
    choices = {HostPath{} / top, dir};
  } else if (use != PathUse::Optional || top == "var" || top == "run" || top == "tmp") {
    choices = {dir};
  }
  for (const std::string& own : {usual.bin_dir, usual.net_dir, usual.state_dir})
    std::erase_if(choices, [&](const HostPath& choice) { return choice.contains(HostPath{}.follow(own)); });
  return choices.empty() ? std::nullopt : std::optional{choices.front()};
}

}  // namespace

RecipeMounts mounts_for(const std::string& recipe, cluster::WorkerSettings mounted) {
  mounted.fill_from({.kubelet_dir = kDefaultKubeletDir});
  RecipeMounts found;
  for (auto [path, use] : paths_in(yaml_to_json(parse_yaml(recipe, limits::kRecipeBytes).value_or(Yaml{})))) {
    found.sysctls = found.sysctls || use == PathUse::Sysctl;
    boost::replace_all(path, "${kubeletDir}", mounted.kubelet_dir);
    if (!path.starts_with('/') || cluster::is_mounted(mounted, HostPath{}.follow(path))) continue;
    const std::optional<HostPath> dir = directory_for(path, use, mounted);
    if (!dir) continue;
    (use == PathUse::When ? found.read_only : found.writable).push_back(*dir);
    if (use != PathUse::When) mounted.host_paths.push_back(dir->str());
  }
  return found;
}

}  // namespace hosthook::inject
