// What pods and plugins leave in the kubelet's directory. No file in it is removed but a dead socket.

#include <algorithm>
#include <ranges>

#include "host/mounts.hpp"
#include "node/sockets.hpp"
#include "observe/locator.hpp"
#include "recipe/built_in.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

Planned plan_unmounts(const std::vector<Mount>& mounts, const Place& kubelet, Duration timeout) {
  // The directory itself, or `pods` in it, may be a disk of the node's own.
  const auto is_a_pods = [&](const HostPath& path) {
    return path.parent() != kubelet.path && kubelet.path.contains(path.parent());
  };
  std::set<HostPath> paths;
  for (const Mount& mount : mounts) paths.insert(mount.path);

  Planned planned{.plan = {Stage{}}};
  for (const auto& [path, type, id, source] : mounts | std::views::reverse) {
    if (!is_a_pods(path)) continue;
    Unmount unmount{.path = path, .timeout = timeout};
    for (HostPath above = path.parent(); is_a_pods(above); above = above.parent()) {
      if (paths.contains(above)) unmount.inside = above;
    }
    planned.plan.front().emplace_back(std::move(unmount));
    planned.report.lines.push_back(
        {.verdict = Verdict::Removed,
         .place = {.given = path.moved(kubelet.path, kubelet.given), .base = kubelet.path, .path = path},
         .reason = "unmounted without deleting its contents; the file system type is " + type});
  }
  return planned;
}

}  // namespace

Result<> remove_mounts(Pass& pass) {
  // One mount may hide another, which then shows in the next round.
  for (std::size_t before = SIZE_MAX;;) {
    const std::vector<Mount> mounts = TRY(list_mounts(pass.node->root));
    const Duration timeout = std::min<Duration>(pass.options.timeout / 4, std::chrono::seconds{10});
    Planned planned = plan_unmounts(mounts, pass.node->dirs.kubelet, timeout);
    const std::size_t count = planned.plan.front().size();
    if (count >= std::exchange(before, count)) return {};
    pass.carry_out(planned.plan, std::move(planned.report.lines));
  }
}

Result<> remove_sockets(Pass& pass) {
  const Node& node = *pass.node;
  std::vector<Place> patterns;
  for (const Recipe& product : built_in_recipes(variables_of(node.dirs))) {
    for (const auto& [path, pattern] : TRY(locate_only<SocketsKind>(product, node)).sockets) {
      if (node.dirs.kubelet.path.contains(path)) patterns.push_back(pattern.place);
    }
  }
  Stage stage;
  std::vector<Line> lines;
  for (const auto& [path, socket] : probe_sockets(node, patterns)) {
    if (!socket.state) {
      lines.push_back(
          {.verdict = Verdict::Unknown, .place = socket.place, .reason = socket.state.error().cause});
    } else if (socket.state == Liveness::Live) {
      lines.push_back({.verdict = Verdict::Kept, .place = socket.place, .reason = "something listens on it"});
    } else {
      lines.push_back({.verdict = Verdict::Removed, .place = socket.place, .reason = "a dead socket"});
      stage.emplace_back(RemoveDeadSocket{.place = socket.place});
    }
  }
  pass.carry_out({stage}, std::move(lines));
  return {};
}

}  // namespace hosthook::reset
