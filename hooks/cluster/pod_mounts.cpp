#include "cluster/pod_mounts.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "node/node.hpp"

namespace hosthook::cluster {
namespace {

struct Volume {
  std::string name;
  HostPath path;
  std::vector<HostPath> mounted_at;
  bool read_only = false;  ///< Wherever it is mounted.

  [[nodiscard]] bool says(const char* word) const { return boost::icontains(name, word); }
  [[nodiscard]] bool is_about_cni() const { return says("cni") || boost::contains(path.str(), "cni"); }
  [[nodiscard]] bool is_mounted_as(const HostPath& dir) const {
    return std::ranges::any_of(mounted_at, [&](const HostPath& at) { return at.str().ends_with(dir.str()); });
  }
};

/// The chart numbers its volumes.
bool is_installers(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1) == "hosthook-";
}

std::vector<Volume> writable_volumes(const Json& pod) {
  std::map<std::string, Volume> by_name;
  for (const Json& volume : json_at(pod, "volumes")) {
    const std::string name = string_at(volume, "name");
    const std::string type = string_at(volume, "/hostPath/type");
    const auto path = HostPath::parse(string_at(volume, "/hostPath/path"));
    if (path && !path->is_root() && (type.empty() || type.starts_with("Directory")) && !is_installers(name))
      by_name[name] = {.name = name, .path = *path};
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : json_at(pod, list)) {
      for (const Json& mount : json_at(container, "volumeMounts")) {
        const auto found = by_name.find(string_at(mount, "name"));
        if (found == by_name.end()) continue;
        Volume& volume = found->second;
        volume.read_only =
            (volume.read_only || volume.mounted_at.empty()) && json_at(mount, "readOnly") == true;
        volume.mounted_at.push_back(HostPath{}.follow(string_at(mount, "mountPath")));
      }
    }
  }
  std::vector<Volume> volumes;
  for (auto& [name, volume] : by_name) {
    if (!volume.read_only) volumes.push_back(std::move(volume));
  }
  return volumes;
}

bool is_named_for_plugins(const Volume& volume) { return volume.says("cni") && volume.says("bin"); }

bool is_named_for_configs(const Volume& volume) {
  return volume.says("cni") && (volume.says("net") || volume.says("conf")) && !volume.says("netns");
}

/// A chart that lets its users move a directory still mounts it where its installer expects the usual one.
/// So the place of the mount counts for most.
int likeness(const Volume& volume, const HostPath& usual, bool named_for_it) {
  const bool same_name = volume.path.name() == usual.name();
  return (volume.is_mounted_as(usual) ? 8 : 0) + (named_for_it ? 2 : 0) +
         (same_name && volume.path.parent().name() == "cni" ? 3 : 0) +
         (same_name && volume.is_about_cni() ? 1 : 0);
}

/// A volume may also be a directory above the one that we look for.
std::set<HostPath> likeliest(const std::vector<Volume>& volumes, const HostPath& usual,
                             bool (*is_named_for_it)(const Volume&)) {
  std::map<int, std::set<HostPath>> by_score;
  for (const Volume& volume : volumes) {
    if (volume.is_mounted_as(usual.parent())) {
      by_score[3].insert(volume.path / usual.name());
    } else if (volume.path.contains(usual.parent())) {
      if (volume.is_about_cni()) by_score[1].insert(usual);
    } else if (const int score = likeness(volume, usual, is_named_for_it(volume)); score > 0) {
      by_score[score].insert(volume.path);
    }
  }
  return by_score.empty() ? std::set<HostPath>{} : by_score.rbegin()->second;
}

}  // namespace

PodMounts PodMounts::of(const Json& pod) {
  const std::vector<Volume> volumes = writable_volumes(pod);
  PodMounts mounts{.bin_dirs = likeliest(volumes, HostPath::literal(kDefaultBinDir), is_named_for_plugins),
                   .net_dirs = likeliest(volumes, HostPath::literal(kDefaultNetDir), is_named_for_configs)};
  for (const Volume& volume : volumes) mounts.writable.insert(volume.path);
  return mounts;
}

}  // namespace hosthook::cluster
