#include "node/bases.hpp"

#include <algorithm>
#include <array>

#include "base/time.hpp"
#include "host/disks.hpp"

namespace hosthook {
namespace {

struct FoundDir {
  HostPath path;
  std::string identity;
  Timestamp born;
};

/// A base that was deleted, or deleted and made again, has lost our files, and that is clean. A base that
/// this process cannot see has not, and looks the same. The mounts and the birth times tell them apart.
class BaseFinder {
 public:
  /// `narrow_mounts` is true in a container that has only some of the host's directories.
  BaseFinder(const Node& node, bool narrow_mounts) : node_{&node}, narrow_mounts_{narrow_mounts} {}

  /// A base can be reached by another path than the recorded one: it was renamed, or a container's mount
  /// hides symlinks that the host sees. The manifest follows, but only to the very same directory.
  void follow(Manifest& manifest) {
    for (const auto& [base, identity] : std::map{manifest.bases}) {
      if (is_recorded_one(manifest, base)) continue;
      std::vector routes{node_->dirs.bin.given, node_->dirs.net.given};
      for (const Place& recorded : manifest.base_places()) {
        if (recorded.path == base) routes.push_back(recorded.given);
      }
      if (manifest.net_dir.path == base) routes.push_back(manifest.net_dir.given);
      for (const HostPath& route : routes) {
        const auto& found = find(route);
        if (found && found->identity == identity && found->path != base &&
            !manifest.bases.contains(found->path))
          manifest.move_base(base, found->path);
      }
    }
  }

  /// A pod's mount hides that /var/run is a symlink to /run. What is in memory has no identity to follow.
  void follow_var_run(Manifest& manifest) {
    const HostPath link = HostPath::literal("/var/run");
    const HostPath target = HostPath::literal("/run");
    const bool is_link = node_->root.resolve(link).map(&Resolved::path) == target;
    for (const Place& base : manifest.base_places()) {
      if (!link.contains(base.given) || manifest.bases.contains(base.path)) continue;
      const HostPath here = is_link ? base.path.moved(link, target) : base.path.moved(target, link);
      if (here != base.path && (is_link || find(here))) manifest.move_base(base.path, here);
    }
  }

  [[nodiscard]] bool is_recorded_one(const Manifest& manifest, const HostPath& base) {
    const auto& found = find(base);
    const auto recorded = manifest.bases.find(base);
    return found && found->path == base && recorded != manifest.bases.end() &&
           found->identity == recorded->second;
  }

  /// True if the base was on a disk of its own, and what is at its path now is the directory underneath.
  [[nodiscard]] bool is_unmounted(const Manifest& manifest, const HostPath& base) {
    const auto recorded = manifest.disks.find(base);
    const auto& found = find(base);
    if (recorded == manifest.disks.end() || is_out_of_sight(base) ||
        (found ? found->path != base : narrow_mounts_))
      return false;
    const auto now = path_on_own_disk(node_->root, base);
    if (!now || *now == recorded->second) return false;
    const bool on_no_disk = !*now || (narrow_mounts_ && *now == base);
    return on_no_disk || !node_->root.is_mount_point(base).value_or(true);
  }

  /// True if somebody has copied all our files off the base's disk since, in order to do without that disk.
  [[nodiscard]] bool has_left_its_disk(const Manifest& manifest, const HostPath& base,
                                       const Timestamp& written) const {
    bool any = false;
    for (const auto& [path, entry] : manifest.files) {
      if (entry.place.base != base) continue;
      const auto dir = node_->root.open(entry.place.parent()).value_or(std::nullopt);
      const auto seen = dir ? dir->inspect(path.name()).value_or(std::nullopt) : std::nullopt;
      if (!seen || !entry.is_ours(seen->file.content) || seen->stamp.changed < written) return false;
      any = true;
    }
    return any;
  }

  /// A container lacks a base that it does not mount, or has a directory of its own there, on the way to a
  /// mount.
  [[nodiscard]] bool is_out_of_sight(const HostPath& base) {
    if (!narrow_mounts_ || node_->root.is_mounted_in(base).value_or(false)) return false;
    const NodeDirs& dirs = node_->dirs;
    const auto is_below = [&](const Place* dir) { return dir->path != base && base.contains(dir->path); };
    return !find(base) || std::ranges::any_of(std::array{&dirs.bin, &dirs.net, &dirs.state.top}, is_below);
  }

  /// Empty if there is none. An install ends such a doubt, by recording the directory that it finds.
  [[nodiscard]] std::string doubt_about(const Manifest& manifest, const Place& base) {
    const Root& root = node_->root;
    const auto& found = find(base.path);
    const auto recorded = manifest.bases.find(base.path);
    if (is_out_of_sight(base.path))
      return base.path.str() + " is not visible here; mount it, or run on the host";
    if (recorded == manifest.bases.end()) return {};
    if (!found) return sign_of_missing_disk(root, base.given).value_or(std::nullopt).value_or("");
    if (found->identity == recorded->second) return {};
    if (root.is_mount_point(found->path).value_or(true))
      return "what is mounted at " + base.path.str() + " is not the directory that hosthook installed into";
    const bool was_hidden =
        found->born != Timestamp{} && utc_time(found->born.seconds) < manifest.writer.since;
    return was_hidden ? "an older directory than the recorded one is at " + base.path.str() +
                            ", so a disk may not be mounted"
                      : "";
  }

 private:
  /// The directory that `path` leads to now. Empty if there is none.
  const std::optional<FoundDir>& find(const HostPath& path) {
    const auto [slot, added] = found_.try_emplace(path);
    if (!added) return slot->second;
    const auto resolved = node_->root.resolve(path);
    if (!resolved || !resolved->is_directory()) return slot->second;
    if (const auto dir = node_->root.open(Place::at(resolved->path)); dir && *dir)
      slot->second = {.path = resolved->path, .identity = (*dir)->identity(), .born = (*dir)->born()};
    return slot->second;
  }

  const Node* node_;
  bool narrow_mounts_;
  std::map<HostPath, std::optional<FoundDir>> found_;
};

/// A pod of 0.1.0 took the directories on the way to a pattern for missing if it did not mount them. One that
/// a pod has since mounted is the kubelet's to make, and no pod can remove it.
void forget_mounted_directories(const Root& root, Manifest& manifest) {
  std::erase_if(manifest.directories, [&](const auto& item) {
    const Place& dir = item.second.place;
    return !root.is_mounted_in(dir.base).value_or(true) && root.kind_of(dir.path) == FileType::Directory;
  });
}

void note_doubts(BaseFinder& finder, Manifest& manifest, StoredState& stored) {
  const std::set<Place> used = manifest.base_places();
  std::set<Place> bases = used;
  bases.insert(manifest.net_dir);  // Its configs decide what is held.
  for (const Place& base : bases) {
    if (finder.is_recorded_one(manifest, base.path)) continue;
    const bool unmounted = finder.is_unmounted(manifest, base.path);
    if (unmounted && finder.has_left_its_disk(manifest, base.path, stored.written.at(manifest.name))) {
      manifest.disks.erase(base.path);
      continue;
    }
    std::string why = unmounted ? "the disk that held " + base.given.str() + " is not mounted" : "";
    if (unmounted) stored.unmounted[base.path] = why;
    if (!unmounted && used.contains(base)) why = finder.doubt_about(manifest, base);
    if (!why.empty()) stored.doubts[manifest.name][base.path] = why;
  }
}

}  // namespace

Result<> find_bases(const Node& node, StoredState& stored) {
  stored.narrow_mounts = node.has_only_mounts || TRY(node.root.is_mount_point(node.dirs.state.top.path));
  BaseFinder finder{node, stored.narrow_mounts};
  for (auto& [name, manifest] : stored.ledger) {
    finder.follow(manifest);
    finder.follow_var_run(manifest);
    if (node.has_only_mounts && !manifest.writer.id.empty()) forget_mounted_directories(node.root, manifest);
    note_doubts(finder, manifest, stored);
  }
  return {};
}

}  // namespace hosthook
