#include "cluster/workload.hpp"

#include <algorithm>
#include <map>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "cluster/worker.hpp"
#include "cluster/worker_recipe.hpp"

namespace hosthook::cluster {
namespace {

using HostVolumes = std::map<std::string, std::string>;  ///< Each one's path, by its name.

/// Empty for a container that is not our installer.
std::string name_installed_by(const Json& container) {
  constexpr std::string_view kFlag = "--name=";
  if (string_at(container, "/args/0") != "install" || string_at(container, "/command/0") != "/hosthook")
    return {};
  for (const Json& argument : json_at(container, "args")) {
    const std::string text = argument.is_string() ? argument.get<std::string>() : "";
    if (text.starts_with(kFlag)) return text.substr(kFlag.size());
  }
  return {};
}

Installer read_installer(const Json& pod, const Json& container, const HostVolumes& volumes) {
  std::map<std::string, std::string> variables;
  for (const Json& variable : json_at(container, "env"))
    variables[string_at(variable, "name")] = unescape_as_kubelet(string_at(variable, "value"));
  Installer installer{
      .name = name_installed_by(container),
      .recipe = variables[kRecipeVariable],
      .wants_cleanup = variables[kCleanupVariable] != "false",
      .settings = {.image = string_at(container, "image"),
                   .pull_policy = string_at(container, "imagePullPolicy"),
                   .bin_dir = variables["HOSTHOOK_CNI_BIN_DIR"],
                   .net_dir = variables["HOSTHOOK_CNI_NET_DIR"],
                   .kubelet_dir = variables["HOSTHOOK_KUBELET_DIR"],
                   .state_dir = variables["HOSTHOOK_STATE_DIR"],
                   .selinux_type = string_at(container, "/securityContext/seLinuxOptions/type")}};
  boost::split(installer.aliases, variables[kAliasesVariable], boost::is_any_of(","));
  std::erase(installer.aliases, "");
  for (const Json& secret : json_at(pod, "imagePullSecrets"))
    installer.settings.pull_secrets.push_back(string_at(secret, "name"));
  for (const Json& mount : json_at(container, "volumeMounts")) {
    const auto path = volumes.find(string_at(mount, "name"));
    const bool writable = path != volumes.end() && json_at(mount, "readOnly") != true;
    if (writable && string_at(mount, "mountPath") == kHostRoot + path->second)
      installer.settings.host_paths.push_back(path->second);
  }
  return installer;
}

/// A program may be the command itself, or a word of a shell's script.
std::string command_words_of(const Json& pod) {
  std::string words;
  for (const Json& container : json_at(pod, "containers"))
    words += dump_json(json_at(container, "command")) + dump_json(json_at(container, "args"));
  std::ranges::replace_if(words, boost::is_any_of("\"/;\\"), ' ');
  return words;
}

}  // namespace

Workload Workload::of(const Json& pod_spec) {
  Workload workload{.mounts = PodMounts::of(pod_spec),
                    .command_words = command_words_of(pod_spec),
                    .on_host_network = json_at(pod_spec, "hostNetwork") == true};
  HostVolumes volumes;
  for (const Json& volume : json_at(pod_spec, "volumes")) {
    if (!volume.contains("hostPath")) continue;
    const std::string path = string_at(volume, "/hostPath/path");
    volumes[string_at(volume, "name")] = path;
    workload.host_paths.insert(HostPath{}.follow(path));
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : json_at(pod_spec, list)) {
      const std::string name = name_installed_by(container);
      if (!name.empty() && workload.installer_of(name) == nullptr)
        workload.installers.push_back(read_installer(pod_spec, container, volumes));
    }
  }
  return workload;
}

const Installer* Workload::installer_of(const std::string& name) const {
  const auto found = std::ranges::find(installers, name, &Installer::name);
  return found != installers.end() ? &*found : nullptr;
}

WorkerSettings Workload::likely_directories() const {
  const auto only = [](const std::set<HostPath>& dirs) {
    return dirs.size() == 1 ? dirs.begin()->str() : "";
  };
  return {.bin_dir = only(mounts.bin_dirs), .net_dir = only(mounts.net_dirs)};
}

/// Several products have an installer of the same name, so the DaemonSet's own name counts first.
bool Workload::runs(const WriterNames& product, const std::string& daemon_set) const {
  if (product.names_daemon_set(daemon_set)) return true;
  const auto is_started = [&](const std::string& program) {
    return command_words.find(' ' + program + ' ') != std::string::npos;
  };
  const auto is_anothers = [&](const auto& built_in) {
    const WriterNames& other = built_in.second;
    return other.names_daemon_set(daemon_set) &&
           other.running_among({product.processes.begin(), product.processes.end()});
  };
  return std::ranges::any_of(product.processes, is_started) &&
         std::ranges::none_of(built_in_writers(), is_anothers);
}

}  // namespace hosthook::cluster
