#include "doctor/evidence.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "cni/plugins.hpp"
#include "doctor/in_use.hpp"
#include "node/processes.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "plan/loading.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::doctor {
namespace {

/// Multus's daemon names a config by the path that it has inside the daemon's own container.
void gather_delegates(const Node& node, const cni::Needs& needs, Evidence& evidence) {
  for (const HostPath& path : needs.paths) {
    if (!needs.delegated.contains(path.name())) continue;
    const HostPath on_host = HostPath{}.follow(path.str().substr(path.str().find('/', 1) + 1));
    if (node.root.kind_of(path) != std::nullopt || node.root.kind_of(on_host) != std::nullopt)
      evidence.existing_delegates.insert(path);
  }
}

void gather_config(const Node& node, const std::string& text, Evidence& evidence) {
  const cni::Needs needs = cni::needs_of(text);
  gather_plugins(node, needs, evidence);
  gather_agent_needs(node, needs, evidence);
  gather_delegates(node, needs, evidence);
  for (const std::string& kubeconfig : needs.kubeconfigs) {
    const HostPath path = node.dirs.net.given.follow(kubeconfig);
    if (!evidence.kubeconfigs.contains(path)) evidence.kubeconfigs[path] = try_kubeconfig(node.root, path);
  }
}

void gather_for_primary(const Node& node, Evidence& evidence) {
  gather_plugins(node, {.plugins = cni::plugin_facts().called_for_every_pod}, evidence);
  if (has_a_network(Forecast{evidence.survey})) return;
  if (node.services.distribution_runs) {
    evidence.sign_of_kubelet = "a kubelet is running";
  } else if (const auto sign = sign_of_kubelet(node)) {
    evidence.sign_of_kubelet = *sign;
  } else {
    evidence.unreadable.emplace_back(node.dirs.kubelet.given, sign.error().what + ": " + sign.error().cause);
  }
}

void find_damaged_caches(const Node& node, Evidence& evidence) {
  const auto visit = [&](const Place& file, const Result<std::string>& text) {
    if (text && !is_well_formed_json(*text)) evidence.damaged_caches.push_back(file);
    if (!text && text.error().os_errno != ENOENT)
      evidence.unreadable.emplace_back(file.given, text.error().cause);
  };
  if (const auto read = visit_cache_dir(node, HostPath::literal(kCniStateDir) / "results", visit); !read)
    evidence.unreadable.emplace_back(HostPath::literal(kCniStateDir), read.error().cause);
}

/// What a repair may change, besides the configs, which every survey has.
Result<Wanted> places_to_observe(const Node& node, const Evidence& evidence) {
  Wanted wanted;
  const auto add = [&](const Place& place) { wanted.paths[place.path] = {.place = place, .image = Image{}}; };
  std::ranges::for_each(evidence.damaged_caches, add);
  for (const auto& [dir, leases] : evidence.leases) {
    if (!leases) continue;
    for (const auto& [address, orphan] : leases->orphans) add(orphan.first);
  }
  for (const std::string& name : node.root.list(node.dirs.net.path).value_or(std::vector<std::string>{})) {
    if (cni::is_temp_name(name)) add(node.dirs.net / name);
    if (cni::is_config_name(name)) add(node.dirs.net / cni::name_of_the_other_form(name));
  }
  for (const Recipe& product : evidence.products) {
    if (product.sockets.empty() || !evidence.request.wants("sockets")) continue;
    wanted.sockets.merge(TRY(locate_only<SocketsKind>(product, node)).sockets);
  }
  return wanted;
}

}  // namespace

Result<Evidence> gather(const Node& node, StoredState stored, const Request& request, PluginVersions& asked) {
  Evidence evidence{.request = request,
                    .services = node.services,
                    .products = built_in_recipes(variables_of(node.dirs)),
                    .unreadable = node.unreadable};
  if (request.wants("caches")) find_damaged_caches(node, evidence);
  if (request.wants("leases") || request.wants("bridges")) gather_leases(node, evidence);
  if (request.wants("bridges") && request.sees_network_of(node)) evidence.bridges = net::read_bridges();

  std::vector<std::string> names;
  for (const auto& [name, manifest] : stored.ledger) names.push_back(name);
  const Wanted wanted = TRY(places_to_observe(node, evidence));
  evidence.survey = TRY(survey(node, std::move(stored), {.names = names}, wanted));
  evidence.survey.set_aside_id = request.set_aside_id;
  TRY(gather_running_agents(node, evidence));

  if (request.wants("configs")) {
    const Forecast now{evidence.survey};
    for (const auto& [path, text] : evidence.survey.disk.texts) {
      if (text && is_config_or_part(now, path)) gather_config(node, *text, evidence);
    }
    gather_spare_plugins(node, evidence);
    gather_versions(node, asked, evidence);
  }
  if (request.wants("primary")) gather_for_primary(node, evidence);
  for (const auto& [name, manifest] : evidence.survey.stored.ledger) {
    if (manifest.package && request.wants("installations"))
      evidence.packages[name] = pkgdb::is_installed(node.root, *manifest.package);
  }
  if (request.wants("runtime")) evidence.network_faults = ask_runtimes(node);
  return evidence;
}

}  // namespace hosthook::doctor
