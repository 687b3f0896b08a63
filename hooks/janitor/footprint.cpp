#include "janitor/footprint.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cluster/worker.hpp"
#include "cluster/worker_recipe.hpp"

namespace hosthook::janitor {
namespace {

std::optional<Footprint> footprint_of(const cluster::Installer& installer) {
  if (!installer.wants_cleanup) return std::nullopt;
  const cluster::WorkerSettings& given = installer.settings;
  const cluster::WorkerSettings directories{.bin_dir = given.bin_dir,
                                            .net_dir = given.net_dir,
                                            .kubelet_dir = given.kubelet_dir,
                                            .state_dir = given.state_dir,
                                            .host_paths = given.host_paths};
  if (!is_installation_name(installer.name) || !cluster::check_settings(directories)) return std::nullopt;
  for (const std::string& dir : {given.bin_dir, given.net_dir, given.state_dir}) {
    const bool could_write =
        !dir.empty() && cluster::is_mounted({.host_paths = given.host_paths}, HostPath::literal(dir));
    if (!could_write) return std::nullopt;
  }
  return Footprint{.name = installer.name,
                   .recipe = installer.recipe,
                   .directories = directories,
                   .aliases = installer.aliases};
}

}  // namespace

std::vector<Footprint> footprints_of(const cluster::Workload& workload, const std::string& daemon_set) {
  std::vector<Footprint> footprints;
  for (const cluster::Installer& installer : workload.installers) {
    if (auto footprint = footprint_of(installer)) footprints.push_back(*std::move(footprint));
  }
  const bool may_be_a_product = workload.installers.empty() && workload.mounts_a_cni_dir();
  for (const auto& [product, writers] : cluster::built_in_writers()) {
    if (!may_be_a_product || !workload.runs(writers, daemon_set)) continue;
    cluster::WorkerSettings directories = workload.likely_directories();
    for (const HostPath& dir : workload.mounts.writable) directories.host_paths.push_back(dir.str());
    footprints.push_back({.name = product, .adopted = true, .recipe = product, .directories = directories});
  }
  for (Footprint& footprint : footprints) footprint.on_host_network = workload.on_host_network;
  return footprints;
}

bool Footprint::is_related_to(const Footprint& other) const {
  return name == other.name || std::ranges::count(aliases, other.name) != 0 ||
         std::ranges::count(other.aliases, name) != 0;
}

bool is_wanted(const Footprint& footprint, const std::vector<std::string>& products) {
  return !footprint.adopted || std::ranges::count(products, footprint.name) != 0;
}

WatchedPod WatchedPod::of(const Json& object) {
  WatchedPod watched{.pod = cluster::Pod::of(object)};
  if (!watched.pod.started) return watched;
  // Thousands of pods have the same, with a recipe's whole text in it, so they share one copy.
  thread_local std::shared_ptr<const std::vector<Footprint>> latest;
  auto footprints = footprints_of(cluster::Workload::of(json_at(object, "spec")), watched.pod.daemon_set);
  if (!latest || *latest != footprints)
    latest = std::make_shared<const std::vector<Footprint>>(std::move(footprints));
  watched.footprints = latest;
  return watched;
}

}  // namespace hosthook::janitor
