#include "node/sockets.hpp"

#include <span>

#include "base/time.hpp"

namespace hosthook {
namespace {

/// By name alone, so that it holds even if the kubelet dir is not the one that we take it for.
bool is_the_kubelets(const Node& node, const HostPath& path) {
  return path.name() == "kubelet.sock" || (node.dirs.kubelet.path / "pods").contains(path) ||
         path.str().find("/kubelet/pods/") != std::string::npos ||
         (path.str() + '/').find("/plugins/kubernetes.io/") != std::string::npos;
}

Result<> search(const Node& node, const Place& dir, std::span<const std::string> names,
                std::map<HostPath, SeenSocket>& found) {
  const auto opened = node.root.open(dir);
  if (!opened) return opened.error().code == Errc::Obstructed ? Result<>{} : Failure{opened.error()};
  const std::optional<Dir>& here = *opened;
  if (!here) return {};
  for (const std::string& name : TRY(here->list())) {
    const Place place = dir / name;
    if (!name_matches(names.front(), name) || is_the_kubelets(node, place.path)) continue;
    if (names.size() > 1) {
      if (const auto searched = search(node, place, names.subspan(1), found); !searched) {
        found[place.path] = {.place = place, .state = Failure{searched.error()}};
      }
    } else if (auto state = probe_socket(*here, name); state != Liveness::NotASocket) {
      found[place.path] = {.place = place, .state = std::move(state)};
    }
  }
  return {};
}

}  // namespace

std::map<HostPath, SeenSocket> probe_sockets(const Node& node, const std::vector<Place>& patterns) {
  std::map<HostPath, SeenSocket> found;
  for (const Place& pattern : patterns) {
    const Place base = pattern.top();
    const auto searched = search(node, base, pattern.path.names_below(pattern.base), found);
    if (!searched) found[base.path] = {.place = base, .state = Failure{searched.error()}};
  }

  const Deadline second_look{Duration{100}};
  DirCursor cursor{node.root};
  for (auto& [path, socket] : found) {
    if (socket.state != Liveness::Dead) continue;
    second_look.sleep(second_look.left());
    socket.state = cursor.open(socket.place.parent()).and_then([&](const auto& dir) -> Result<Liveness> {
      return dir ? probe_socket(*dir, socket.place.path.name()) : Liveness::NotASocket;
    });
  }
  std::erase_if(found, [](const auto& item) { return item.second.state == Liveness::NotASocket; });
  return found;
}

}  // namespace hosthook
