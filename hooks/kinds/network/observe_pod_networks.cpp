// The networks that an installation's configs give to pods: their bridges, leases and cached results.

#include <algorithm>

#include "base/limits.hpp"
#include "kinds/network/observe.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {
namespace {

/// Its configs may since have been disabled under a longer name, or made into a list.
bool may_be_own_config(const Surveyor& surveyor, const HostPath& path) {
  const auto is_among = [&](const auto& files, const auto& patterns) {
    const auto is_named_after = [&](const auto& file) {
      return cni::is_config_name(file.first.str()) && path.str().starts_with(file.first.str());
    };
    const auto fits = [&](const auto& pattern) { return fits_pattern(pattern.second.place, path); };
    return std::ranges::any_of(files, is_named_after) || std::ranges::any_of(patterns, fits);
  };
  return is_among(surveyor.wanted->paths, surveyor.wanted->generated) ||
         std::ranges::any_of(surveyor.manifests,
                             [&](const Manifest* mine) { return is_among(mine->files, mine->generated); });
}

void read_own_configs(Surveyor& surveyor) {
  for (const auto& [path, text] : surveyor.observer.snapshot().texts) {
    if (!text || !surveyor.survey.net_dirs.contains(path.parent()) || !may_be_own_config(surveyor, path))
      continue;
    if (cni::PodNetwork network = cni::pod_network_of(*text); !network.bridges.empty())
      surveyor.survey.own_networks.emplace(path, std::move(network));
  }
}

/// The run that set a config aside may not have seen the network. The stored copy still names the bridge.
void read_set_aside_configs(Surveyor& surveyor) {
  Survey& survey = surveyor.survey;
  for (const SetAside& record : survey.stored.set_aside) {
    if (std::ranges::count(surveyor.focus.names, record.name) == 0) continue;
    for (const AsideItem& item : record.items) {
      const HostPath& path = item.place.path;
      if (item.file.content.kind != FileType::File || !survey.net_dirs.contains(path.parent())) continue;
      const HostPath copy = survey.dirs.state.set_aside().path / record.id / item.file.content.sha256;
      const auto text = surveyor.node->root.read(copy, limits::kConfigBytes).value_or(std::nullopt);
      if (cni::PodNetwork network = cni::pod_network_of(text.value_or("")); !network.bridges.empty())
        survey.set_aside_networks.insert(std::move(network));
    }
  }
}

/// Nothing is followed through the directory's own name, which a config chose.
Result<PodFiles> list_pod_files(Surveyor& surveyor, const HostPath& dir, bool leases) {
  PodFiles found{.dir = TRY(surveyor.node->locate(dir.parent())) / dir.name()};
  surveyor.observer.see({found.dir});
  const auto names = TRY(Result<std::vector<std::string>>{surveyor.observer.list(found.dir)});
  if (leases) {
    for (const std::string& name : names) {
      if (cni::is_lease_dir_file(name)) found.files.emplace(name, cni::Attachment{});
    }
    return found;
  }
  TRY(visit_cache_dir(*surveyor.node, dir, [&](const Place& file, const Result<std::string>& text) {
    cni::Attachment& of = found.files[file.path.name()] = cni::attachment_of(text.value_or(""));
    // A plugin's own cache is the config that it gave to its delegate.
    if (of.network.empty()) of.network = cni::needs_of(text.value_or("")).network;
  }));
  return found;
}

void see_pod_files(Surveyor& surveyor, const cni::PodNetwork& network) {
  const auto see = [&](const HostPath& dir, bool leases) {
    if (dir.is_root()) return;
    auto& known = surveyor.survey.pod_files;
    if (!known.contains(dir)) known.emplace(dir, list_pod_files(surveyor, dir, leases));
    const Result<PodFiles>& listed = known.at(dir);
    if (!listed) return;
    std::vector<Place> places;
    for (const auto& [name, of] : listed->files) {
      if (leases || of.network == network.name) places.push_back(listed->dir / name);
    }
    surveyor.observer.see(places);
  };
  for (const HostPath& dir : network.lease_dirs) see(dir, true);
  for (const HostPath& dir : network.cache_dirs) see(dir, false);
  see(results_dir(), false);
}

/// Another version of the config may have given pods this network without a bridge.
bool has_a_pod(const Surveyor& surveyor, const std::string& network) {
  const Result<PodFiles>& results = surveyor.survey.pod_files.at(results_dir());
  return results && std::ranges::any_of(results->files, [&](const auto& file) {
           const cni::Attachment& of = file.second;
           return of.network == network && of.netns.starts_with('/') &&
                  surveyor.node->root.kind_of(HostPath{}.follow(of.netns))
                      .value_or(FileType::File)
                      .has_value();
         });
}

std::set<cni::PodNetwork> networks_that_may_depart(const Survey& survey,
                                                   const std::vector<std::string>& names) {
  std::set<cni::PodNetwork> networks = survey.set_aside_networks;
  for (const auto& [path, network] : survey.own_networks) networks.insert(network);
  for (const auto& [name, manifest] : survey.stored.ledger) {
    if (std::ranges::count(names, name) != 0)
      networks.insert(manifest.pod_networks.begin(), manifest.pod_networks.end());
  }
  return networks;
}

bool writes_configs(const Surveyor& surveyor) {
  const auto is_config = [&](const auto& file) { return surveyor.survey.is_config(file.first); };
  return !surveyor.wanted->generated.empty() || std::ranges::any_of(surveyor.wanted->paths, is_config);
}

}  // namespace

bool observe_pod_networks(Surveyor& surveyor) {
  Survey& survey = surveyor.survey;
  const bool in_sight = surveyor.node->host_network && !surveyor.focus.spare_network;
  // `reset` has steps of its own for every config's bridge and files.
  survey.bridges_go_with_configs = !surveyor.focus.after_pods;
  if (survey.bridges_go_with_configs) read_own_configs(surveyor);
  if (!in_sight) return false;
  if (surveyor.focus.goal == Goal::Install) {
    if (writes_configs(surveyor)) survey.bridges = net::read_bridges();
    return false;
  }
  if (survey.bridges_go_with_configs && !surveyor.wanted->generated.empty()) read_set_aside_configs(surveyor);
  survey.bridges = net::read_bridges();
  const std::set<cni::PodNetwork> networks = networks_that_may_depart(survey, surveyor.focus.names);
  const bool deserted = *survey.bridges && (*survey.bridges)->are_empty(cni::bridges_of(networks));
  for (const cni::PodNetwork& network : networks) {
    see_pod_files(surveyor, network);
    if (has_a_pod(surveyor, network.name)) survey.inhabited_networks.insert(network.name);
    if (deserted && !survey.inhabited_networks.contains(network.name))
      survey.deserted_networks.insert(network.name);
  }
  return !networks.empty();
}

}  // namespace hosthook
