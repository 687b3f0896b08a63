#include "node/node.hpp"

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "host/local.hpp"
#include "node/discovery.hpp"
#include "node/layouts.hpp"

namespace hosthook {
namespace {

Setting setting_of(const char* name, const HostPath& value, bool given, const std::string& source) {
  if (given) return {.name = name, .value = value.str(), .source = "given"};
  return {.name = name,
          .value = value.str(),
          .source = source.empty() ? "the upstream default" : source,
          .discovered = !source.empty()};
}

/// A flag's directory, or else the first discovered one. It warns of a flag that names none of those.
Result<Place> choose_dir(Node& node, const char* flag, const std::string& value,
                         const Sourced<std::vector<HostPath>>& found) {
  const auto path = value.empty() ? found.value.front() : HostPath::parse(value);
  if (!path || path->is_root()) {
    return fail(Errc::BadInput, fmt::format("cannot use '{}' for --{}", value, flag),
                path ? "it is the root itself" : path.error().cause,
                "give the absolute path as the host sees it, without --root in front");
  }
  Place place = TRY(node.locate(*path));
  node.settings.push_back(setting_of(flag, *path, !value.empty(), found.source));
  const auto same = [&](const HostPath& dir) {
    return node.locate(dir).value_or(Place{}).path == place.path;
  };
  if (!found.source.empty() && std::ranges::none_of(found.value, same)) {
    node.warnings.push_back(fmt::format("--{} is {}, but the node uses {} (from {})", flag, path->str(),
                                        found.value.front().str(), found.source));
  }
  return place;
}

Sourced<std::vector<HostPath>> as_list(const Sourced<HostPath>& one) {
  return {.value = {one.value}, .source = one.source};
}

/// A chart's pod mounts too little of the node to discover its runtime. But CRI-O leaves a mark in each
/// container, which containerd does not.
bool is_in_a_pod_of_crio() {
  return local::environment("KUBERNETES_SERVICE_HOST") && local::open_regular("/run/.containerenv");
}

/// The chart cannot tell whether its parent's pod is on the host's network. The kubelet says so in this file.
bool is_on_a_pod_network() {
  return local::read("/etc/hosts", limits::kMiB)
      .value_or("")
      .starts_with("# Kubernetes-managed hosts file.\n");
}

/// A host's own `/` may be read-only too, but it has a `/proc`.
bool is_a_containers_own(const Root& root, const HostPath& state) {
  return root.top().read_only() && !root.is_own() && root.is_mounted_in(state).value_or(false) &&
         !root.is_mount_point(HostPath::literal("/proc")).value_or(true);
}

}  // namespace

Result<Node> Node::open(const NodeFlags& flags) {
  Root root = TRY(Root::open(flags.root));
  Node node{.root = std::move(root)};
  const Discovered found = discover(node.root, flags.runtime, flags.cri_socket);
  NodeDirs& dirs = node.dirs;
  dirs.bin = TRY(choose_dir(node, "cni-bin-dir", flags.bin_dir, found.bin_dirs));
  dirs.net = TRY(choose_dir(node, "cni-net-dir", flags.net_dir, as_list(found.net_dir)));
  dirs.kubelet = TRY(choose_dir(node, "kubelet-dir", flags.kubelet_dir, as_list(found.kubelet_dir)));
  dirs.state.top =
      TRY(choose_dir(node, "state-dir", flags.state_dir, {.value = {HostPath::literal(kDefaultStateDir)}}));
  node.settings.back() = setting_of("cri-socket", found.socket.value, false, found.socket.source);
  dirs.searched = {dirs.bin};
  for (const HostPath& dir : found.bin_dirs.value) {
    if (!found.bin_dirs.source.empty() && dir != dirs.bin.given)
      dirs.searched.push_back(TRY(node.locate(dir)));
  }
  for (const HostPath& dir : found.other_net_dirs) dirs.other_nets.push_back(TRY(node.locate(dir)));
  dirs.bin_is_a_guess = flags.bin_dir.empty() && (found.bin_dirs.source.empty() || !found.unreadable.empty());
  if (!found.net_dir.source.empty()) dirs.runtimes_net = node.locate(found.net_dir.value).value_or(Place{});
  dirs.sees_every_bin_dir = !found.bin_dirs.source.empty();
  if (found.config_template) dirs.config_template = TRY(node.root.resolve(*found.config_template)).path;
  dirs.default_network = found.default_network;
  dirs.configs_loaded = found.configs_loaded;
  dirs.runtime =
      found.runtime == RuntimeKind::Unknown && is_in_a_pod_of_crio() ? RuntimeKind::CriO : found.runtime;
  dirs.loads_parts = found.needs_containerd_2 || dirs.runtime == RuntimeKind::CriO;
  if (flags.bin_dir.empty() || flags.net_dir.empty()) node.unreadable = found.unreadable;
  for (const Place* dir : {&dirs.bin, &dirs.net, &dirs.kubelet}) {
    if (dirs.state.top.path.contains(dir->path)) {
      return fail(Errc::BadInput, "cannot keep state in " + dirs.state.top.given.str(),
                  dir->given.str() + " would be inside the state directory",
                  "give --state-dir a directory of its own");
    }
  }
  node.runtime_sockets = {found.socket.value};
  if (flags.cri_socket.empty())
    std::ranges::copy(known_runtime_sockets(), std::back_inserter(node.runtime_sockets));
  if (!flags.live_pods.empty()) node.live_pods = TRY(LivePods::parse(flags.live_pods));
  node.stop_kubelet = found.stop_kubelet;
  node.services = found.services;
  node.host_network = flags.host_network || node.root.is_own();
  node.host_sysctls = node.host_network || (flags.host_sysctls && !is_on_a_pod_network());
  node.has_only_mounts = is_a_containers_own(node.root, dirs.state.top.path);
  node.addresses = found.addresses;
  node.addresses.insert(node.addresses.end(), flags.addresses.begin(), flags.addresses.end());
  return node;
}

Result<> Node::check_discovery() const {
  if (unreadable.empty()) return {};
  const auto& [file, cause] = unreadable.front();
  return fail(Errc::System, "cannot tell which CNI directories this node uses; nothing was changed",
              fmt::format("{}: {}", file.str(), cause),
              "repair that file, or give --cni-bin-dir and --cni-net-dir");
}

Result<Place> Node::locate(const HostPath& dir) const {
  Place place = Place::at(TRY(root.resolve(dir)).path);
  place.given = dir;
  return place;
}

Error Node::explain(Error error) const {
  if (error.os_errno == EROFS && !warnings.empty()) error.remedy = warnings.front();
  if (error.os_errno != EACCES) return error;
  constexpr const char* kEnforce = "/sys/fs/selinux/enforce";
  const auto on_host = root.read(HostPath::literal(kEnforce), limits::kMiB).value_or(std::nullopt);
  if (on_host.value_or(local::read(kEnforce, limits::kMiB).value_or("")).starts_with('1')) {
    error.cause += ", and SELinux is enforcing";
    error.remedy =
        "run with the SELinux type spc_t (a pod's securityContext.seLinuxOptions.type); "
        "do not relabel the directory";
  }
  return error;
}

}  // namespace hosthook
