#include "cluster/worker.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "node/caches.hpp"

namespace hosthook::cluster {
namespace {

std::vector<std::string> writable_paths(const WorkerSettings& settings) {
  std::vector paths = settings.host_paths;
  paths.insert(paths.end(), {settings.bin_dir, settings.net_dir, settings.state_dir});
  std::erase(paths, "");
  return paths;
}

/// A directory inside another is reached through that one, which keeps the symlinks between them visible.
void add_mounts(const WorkerSettings& settings, bool read_only, Json& pod, Json& container) {
  std::set<HostPath> writable;
  for (const std::string& path : writable_paths(settings)) writable.insert(HostPath::literal(path));
  if (settings.whole_host || settings.host_network) writable.emplace();
  std::set all = writable;
  all.insert(HostPath::literal(kCniStateDir));
  for (const HostPath& path : all) {
    if (std::ranges::any_of(writable,
                            [&](const HostPath& other) { return other != path && other.contains(path); }))
      continue;
    const std::string name = fmt::format("host-{}", pod["volumes"].size());
    pod["volumes"].push_back(
        {{"name", name}, {"hostPath", {{"path", path.str()}, {"type", "DirectoryOrCreate"}}}});
    container["volumeMounts"].push_back({{"name", name},
                                         {"mountPath", kHostRoot + path.str()},
                                         {"readOnly", read_only || !writable.contains(path)}});
  }
}

Json security_context(const WorkerSettings& settings, bool read_only) {
  Json added = Json::array({"DAC_OVERRIDE", "FOWNER"});
  if (!read_only) added.insert(added.end(), {"CHOWN", "FSETID", "SETFCAP"});
  if (settings.host_network) added.insert(added.end(), {"NET_ADMIN", "NET_RAW", "SYS_CHROOT"});
  Json context{{"runAsUser", 0},
               {"allowPrivilegeEscalation", false},
               {"readOnlyRootFilesystem", true},
               {"capabilities", {{"drop", Json::array({"ALL"})}, {"add", added}}},
               {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  if (!settings.selinux_type.empty()) context["seLinuxOptions"]["type"] = settings.selinux_type;
  return context;
}

}  // namespace

std::string escape_for_kubelet(const std::string& text) { return boost::replace_all_copy(text, "$", "$$"); }

std::string unescape_as_kubelet(const std::string& text) { return boost::replace_all_copy(text, "$$", "$"); }

void WorkerSettings::fill_from(const WorkerSettings& other) {
  for (const auto field :
       {&WorkerSettings::image, &WorkerSettings::pull_policy, &WorkerSettings::bin_dir,
        &WorkerSettings::net_dir, &WorkerSettings::kubelet_dir, &WorkerSettings::state_dir,
        &WorkerSettings::selinux_type, &WorkerSettings::resources, &WorkerSettings::priority_class}) {
    if ((this->*field).empty()) this->*field = other.*field;
  }
  for (const auto field : {&WorkerSettings::pull_secrets, &WorkerSettings::host_paths}) {
    for (const std::string& item : other.*field) {
      if (std::ranges::count(this->*field, item) == 0) (this->*field).push_back(item);
    }
  }
}

void WorkerSettings::fill_from_defaults() {
  fill_from({.image = "localhost/hosthook:" HOSTHOOK_VERSION,
             .pull_policy = "IfNotPresent",
             .state_dir = kDefaultStateDir,
             .selinux_type = "spc_t"});
}

Result<> check_settings(const WorkerSettings& settings) {
  for (const std::string& text : writable_paths(settings)) {
    const auto path = HostPath::parse(text);
    if (path && !path->is_root()) continue;
    return fail(Errc::BadInput, fmt::format("cannot mount '{}' in a worker", text),
                path ? "the host's / holds the runtime's socket and every pod's token" : path.error().cause,
                "give the absolute path of a directory on the nodes");
  }
  if (settings.resources.empty() || parse_json(settings.resources).value_or(Json{}).is_object()) return {};
  return fail(Errc::BadInput, "cannot use --resources", "it is not a JSON object",
              R"(write it like {"limits": {"memory": "64Mi"}})");
}

bool is_mounted(const WorkerSettings& settings, const HostPath& path) {
  return settings.whole_host || settings.host_network ||
         std::ranges::any_of(writable_paths(settings),
                             [&](const std::string& dir) { return HostPath::literal(dir).contains(path); });
}

std::vector<std::string> with_settings(std::vector<std::string> words, const WorkerSettings& settings) {
  words.push_back("--image=" + settings.image);
  if (!settings.whole_host && !settings.host_network)
    words.insert(words.end(), {"--cni-bin-dir=" + settings.bin_dir, "--cni-net-dir=" + settings.net_dir});
  for (const std::string& secret : settings.pull_secrets) words.push_back("--pull-secret=" + secret);
  if (settings.state_dir != kDefaultStateDir) words.push_back("--state-dir=" + settings.state_dir);
  for (const std::string& path : settings.host_paths) {
    if (path != settings.bin_dir && path != settings.net_dir && path != settings.state_dir)
      words.push_back("--host-path=" + path);
  }
  return words;
}

Json worker_spec(const WorkerSettings& settings, const Task& task, const NodeInfo& node) {
  const bool read_only = !changes_node(task);
  Json container{{"name", "worker"},
                 {"image", settings.image},
                 {"imagePullPolicy", settings.pull_policy},
                 {"command", Json::array({"/hosthook"})},
                 {"securityContext", security_context(settings, read_only)},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  for (const auto& [name, value] : worker_variables(task))
    container["env"].push_back({{"name", name}, {"value", escape_for_kubelet(value)}});
  if (settings.host_network) {
    Json& address = container["env"].emplace_back(Json{{"name", "HOSTHOOK_NODE_ADDRESS"}});
    address["valueFrom"]["fieldRef"]["fieldPath"] = "status.hostIP";
  }
  for (const std::string& argument : worker_arguments(task, settings, node.runtime))
    container["args"].push_back(escape_for_kubelet(argument));
  if (!settings.resources.empty()) container["resources"] = Json::parse(settings.resources);

  Json pod{{"nodeName", node.name},
           {"hostNetwork", true},
           {"dnsPolicy", "Default"},
           {"restartPolicy", "Never"},
           {"automountServiceAccountToken", false},
           {"enableServiceLinks", false},
           {"terminationGracePeriodSeconds", 0},  // A kill is safe at any step.
           {"priorityClassName", settings.priority_class},
           {"tolerations", Json::array({{{"operator", "Exists"}}})}};
  for (const std::string& secret : settings.pull_secrets)
    pod["imagePullSecrets"].push_back({{"name", secret}});
  add_mounts(settings, read_only, pod, container);
  pod["containers"].push_back(std::move(container));
  return pod;
}

std::optional<UninstallScope> scope_of_worker(const Json& pod) {
  const Json& container =
      json_at(pod, pod.contains("initContainers") ? "/initContainers/0" : "/containers/0");
  std::vector<std::string> arguments;
  for (const Json& argument : json_at(container, "args"))
    arguments.push_back(unescape_as_kubelet(argument.get<std::string>()));
  std::string recipe;
  for (const Json& variable : json_at(container, "env")) {
    if (string_at(variable, "name") == kRecipeVariable)
      recipe = unescape_as_kubelet(string_at(variable, "value"));
  }
  return read_uninstall_scope(arguments, recipe);
}

}  // namespace hosthook::cluster
