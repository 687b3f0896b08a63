#include "host/disks.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "host/local.hpp"
#include "host/mounts.hpp"

namespace hosthook {
namespace {

Result<bool> is_bare_mount_point(const Root& root, const HostPath& dir) {
  const Resolved resolved = TRY(root.resolve(dir));
  if (!resolved.is_directory() || TRY(root.is_mount_point(resolved.path))) return false;
  return TRY(root.list(resolved.path)).empty();
}

Result<std::optional<std::string>> sign_in_fstab(const Root& root, const HostPath& dir) {
  std::istringstream lines{
      root.read(HostPath::literal("/etc/fstab"), limits::kMiB).value_or(std::nullopt).value_or("")};
  const HostPath resolved = TRY(root.resolve(dir)).path;
  for (std::string line; std::getline(lines, line);) {
    std::string device;
    std::string where;
    std::string type;
    std::istringstream{line} >> device >> where >> type;
    const auto point = HostPath::parse(unescaped_mount_path(where));
    if (device.starts_with('#') || type == "tmpfs" || type == "ramfs" || !point || point->is_root()) continue;
    if ((point->contains(dir) || point->contains(resolved)) && TRY(is_bare_mount_point(root, *point)))
      return "/etc/fstab has a disk for " + point->str() + ", which is not mounted";
  }
  return std::nullopt;
}

/// What was deleted leaves its neighbours behind, and what was in memory is gone for good.
Result<std::optional<std::string>> sign_in_symlinks(const Root& root, const HostPath& dir) {
  for (HostPath link = dir; !link.is_root(); link = link.parent()) {
    const Resolved target = TRY(root.resolve(link));
    if (target.is_directory()) break;
    const Resolved above = TRY(root.resolve(link.parent()));
    if (!above.is_directory() || target.path == above.path / link.name()) continue;
    const auto deepest = TRY(root.open(Place::at(target.deepest)));
    const bool in_memory = deepest && deepest->in_memory() && deepest->mount() != root.top().mount();
    if (!in_memory && (link != dir || TRY(is_bare_mount_point(root, target.deepest))))
      return fmt::format("{} leads to {}, which is missing, so its disk may not be mounted", link.str(),
                         target.path.str());
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<HostPath>> path_on_own_disk(const Root& root, const HostPath& dir) {
  HostPath point = TRY(root.resolve(dir)).deepest;
  const auto opened = TRY(root.open(Place::at(point)));
  if (!opened || opened->mount() == root.top().mount() || opened->in_memory() || !point.contains(dir))
    return std::nullopt;
  while (!point.is_root() && !TRY(root.is_mount_point(point))) point = point.parent();
  const auto mounts =
      TRY(local::read("/proc/self/mountinfo", limits::kListingBytes).and_then(parse_mountinfo));
  const auto mount = std::ranges::find(mounts, std::to_string(opened->mount()), &Mount::id);
  if (mount == mounts.end()) return std::nullopt;
  HostPath within = dir.moved(point, mount->source);
  if (!within.str().ends_with(dir.str())) return within;
  return opened->device() != root.top().device() ? std::optional{dir} : std::nullopt;
}

Result<std::optional<std::string>> sign_of_missing_disk(const Root& root, const HostPath& dir) {
  const auto sign = TRY(sign_in_symlinks(root, dir));
  return sign ? sign : sign_in_fstab(root, dir);
}

}  // namespace hosthook
