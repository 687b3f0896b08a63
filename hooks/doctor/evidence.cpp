#include "doctor/evidence.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "cni/plugins.hpp"
#include "node/processes.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "plan/loading.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::doctor {
namespace {

void gather_config(const Node& node, const std::string& text, Evidence& evidence) {
  const cni::Needs needs = cni::needs_of(text);
  for (const std::string& plugin : needs.plugins) {
    for (const HostPath& path : paths_for(plugin, needs, node.dirs))
      evidence.binaries.emplace(
          path, node.root.kind_of(path).map([](auto kind) { return kind == FileType::File; }));
  }
  for (const std::string& kubeconfig : needs.kubeconfigs) {
    const HostPath path = node.dirs.net.given.follow(kubeconfig);
    if (!evidence.kubeconfigs.contains(path)) evidence.kubeconfigs[path] = try_kubeconfig(node.root, path);
  }
}

Result<> find_damaged_caches(const Node& node, Evidence& evidence) {
  return visit_cache_dir(node, HostPath::literal(kCniStateDir) / "results",
                         [&](const Place& file, const Result<std::string>& text) {
                           if (text && !is_well_formed_json(*text)) evidence.damaged_caches.push_back(file);
                           if (!text && text.error().os_errno != ENOENT)
                             evidence.unreadable.emplace_back(file.given, text.error().cause);
                         });
}

}  // namespace

bool Evidence::wants(std::string_view check) const {
  return request.only.empty() || std::ranges::count(request.only, check) != 0;
}

std::set<HostPath> paths_for(const std::string& plugin, const cni::Needs& needs, const NodeDirs& dirs) {
  std::set<HostPath> paths;
  for (const HostPath& dir : needs.dirs_for(plugin)) paths.insert(dir / plugin);
  for (const Place& dir : dirs.searched) paths.insert(dir.path / plugin);
  return paths;
}

Result<Evidence> gather(const Node& node, StoredState stored, const Request& request) {
  Evidence evidence{.request = request,
                    .products = built_in_recipes(variables_of(node.dirs)),
                    .unreadable = node.unreadable};
  if (const auto found = evidence.wants("caches") ? find_damaged_caches(node, evidence) : Result<>{};
      !found) {
    evidence.unreadable.emplace_back(HostPath::literal(kCniStateDir), found.error().cause);
  }

  Wanted wanted;
  for (const Place& place : evidence.damaged_caches)
    wanted.paths[place.path] = {.place = place, .image = Image{}};
  for (const std::string& name : node.root.list(node.dirs.net.path).value_or(std::vector<std::string>{})) {
    if (cni::is_temp_name(name))
      wanted.paths[node.dirs.net.path / name] = {.place = node.dirs.net / name, .image = Image{}};
  }
  for (const Recipe& product : evidence.products) {
    if (product.sockets.empty() || !evidence.wants("sockets")) continue;
    wanted.sockets.merge(TRY(locate_only<SocketsKind>(product, node)).sockets);
  }
  std::vector<std::string> names;
  for (const auto& [name, manifest] : stored.ledger) names.push_back(name);
  evidence.survey = TRY(survey(node, std::move(stored), {.names = names}, wanted));
  evidence.survey.set_aside_id = request.set_aside_id;

  const Forecast now{evidence.survey};
  for (const auto& [path, text] : evidence.survey.disk.texts) {
    if (text && evidence.wants("configs") && is_config_or_part(now, path))
      gather_config(node, *text, evidence);
  }
  for (const auto& [name, manifest] : evidence.survey.stored.ledger) {
    if (manifest.package && evidence.wants("installations"))
      evidence.packages[name] = pkgdb::is_installed(node.root, *manifest.package);
  }
  if (evidence.wants("runtime")) evidence.network_faults = ask_runtimes(node);
  const std::set<std::string> programs = TRY(running_programs(node.root));
  for (const Recipe& product : evidence.products) {
    if (product.writers.running_among(programs)) evidence.running.insert(product.name);
  }
  return evidence;
}

}  // namespace hosthook::doctor
