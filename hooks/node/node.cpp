#include "node/node.hpp"

#include <cerrno>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "host/local.hpp"

namespace hosthook {
namespace {

Result<Place> locate_flag(const Node& node, const char* flag, const std::string& value,
                          const char* fallback) {
  const auto path = HostPath::parse(value.empty() ? fallback : value);
  if (!path || path->is_root()) {
    return fail(Errc::BadInput, fmt::format("cannot use '{}' for {}", value, flag),
                path ? "it is the root itself" : path.error().cause,
                "give the absolute path as the host sees it, without --root in front");
  }
  return node.locate(*path);
}

bool exists(const Root& root, const char* path) {
  const auto resolved = root.resolve(HostPath::literal(path));
  if (!resolved) return false;
  const auto dir = root.open(Place::at(resolved->path.parent()));
  return dir && *dir && (*dir)->stat(resolved->path.name()).value_or(std::nullopt).has_value();
}

bool runs_containerd(const Root& root, const NodeFlags& flags) {
  if (!flags.runtime.empty()) return flags.runtime.starts_with("containerd");
  if (!flags.cri_socket.empty()) return flags.cri_socket.ends_with("containerd.sock");
  return exists(root, "/run/containerd/containerd.sock") && !exists(root, "/run/crio/crio.sock");
}

}  // namespace

Result<Node> Node::open(const NodeFlags& flags) {
  Root root = TRY(Root::open(flags.root));
  Node node{.root = std::move(root)};
  NodeDirs& dirs = node.dirs;
  dirs.bin = TRY(locate_flag(node, "--cni-bin-dir", flags.bin_dir, kDefaultBinDir));
  dirs.net = TRY(locate_flag(node, "--cni-net-dir", flags.net_dir, kDefaultNetDir));
  dirs.kubelet = TRY(locate_flag(node, "--kubelet-dir", flags.kubelet_dir, kDefaultKubeletDir));
  dirs.state.top = TRY(locate_flag(node, "--state-dir", flags.state_dir, kDefaultStateDir));
  for (const Place* dir : {&dirs.bin, &dirs.net, &dirs.kubelet}) {
    if (dirs.state.top.path.contains(dir->path)) {
      return fail(Errc::BadInput, "cannot keep state in " + dirs.state.top.given.str(),
                  dir->given.str() + " would be part of it", "give --state-dir a directory of its own");
    }
  }
  node.replays_cache = !runs_containerd(node.root, flags);
  return node;
}

Result<Place> Node::locate(const HostPath& dir) const {
  Place place = Place::at(TRY(root.resolve(dir)).path);
  place.given = dir;
  return place;
}

std::string Node::temp_prefix() const {
  return fmt::format(".hosthook-{}-", sha256_of(dirs.state.top.path.str()).substr(0, 8));
}

Error Node::explain(Error error) const {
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
