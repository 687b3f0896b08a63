// Address leases and cached results. Podman and nerdctl keep theirs in the same directories.

#include <algorithm>

#include "cni/plugins.hpp"
#include "host/mounts.hpp"
#include "node/caches.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

constexpr int kDeepest = 4;

class Sweep {
 public:
  /// `live` has the results of the containers that may still run.
  Sweep(const Root& root, HostPath top, std::vector<CachedConfig> live)
      : root_{&root}, top_{std::move(top)}, live_{std::move(live)} {}

  Stage stage;
  std::vector<Line> lines;

  /// Plans the removal of the plain files and directories in `dir`, and tells whether that empties it.
  bool empty_out(const Place& dir, int depth = 0) {
    const auto emptied = visit(dir, depth);
    if (emptied) return *emptied;
    const bool obstructed = emptied.error().code == Errc::Obstructed;
    lines.push_back({.verdict = obstructed ? Verdict::Held : Verdict::Unknown,
                     .place = dir,
                     .reason = emptied.error().cause});
    return false;
  }

 private:
  Result<bool> visit(const Place& place, int depth) {
    const auto dir = TRY(root_->open(place));
    if (!dir) return true;
    bool emptied = true;
    for (const std::string& name : TRY(dir->list())) {
      const Place item = place / name;
      const auto found = TRY(dir->stat(name));
      if (!found) continue;
      const bool folder = found->kind == FileType::Directory && depth < kDeepest;
      const bool in_use = is_in_use(item.path);
      if (in_use || (!folder && found->kind != FileType::File)) {
        lines.push_back(
            {.verdict = Verdict::Kept,
             .place = item,
             .reason =
                 in_use ? "a container outside Kubernetes, such as one of Podman or nerdctl, may still use it"
                        : "it is not a lease or a cache file"});
        emptied = false;
      } else if (folder && !empty_out(item, depth + 1)) {
        emptied = false;
      } else {
        stage.push_back(folder ? Action{RemoveDirectory{.place = item}}
                               : Remove{.place = item,
                                        .warrant = Warrant::state_of_a_dead_pod(),
                                        .expected = {.stamp = found->stamp}});
        lines.push_back({.verdict = Verdict::Removed, .place = item});
      }
    }
    return emptied;
  }

  /// A result that cannot be read, or is in an old format, still has a name like NETWORK-CONTAINER-LINK.
  [[nodiscard]] bool is_in_use(const HostPath& path) const {
    if (path.parent().parent() != top_) return false;
    const std::string name = path.name();
    const bool is_a_network = path.parent().name() == "networks";
    return std::ranges::any_of(live_, [&](const CachedConfig& cache) {
      const cni::Attachment& of = cache.attachment;
      const std::string result = cache.path.name();
      if (cache.path == results_dir()) return true;  // No result could be listed.
      if (is_a_network) return of.network.empty() ? result.starts_with(name + '-') : name == of.network;
      return name == result ||
             (of.sandbox.empty() ? result.find('-' + name + '-') != std::string::npos : name == of.sandbox);
    });
  }

  const Root* root_;
  HostPath top_;
  std::vector<CachedConfig> live_;
};

/// A namespace is a mount, whatever its maker has named it, or else `/proc/PID/ns/net`.
bool is_alive(const Root& root, const std::vector<Mount>& mounts, const std::string& netns) {
  const HostPath path = HostPath{}.follow(netns);
  if (netns.starts_with("/proc/"))
    return root.kind_of(path.parent()).value_or(FileType::Directory).has_value();
  return std::ranges::any_of(
      mounts, [&](const Mount& mount) { return mount.type == "nsfs" && mount.path.name() == path.name(); });
}

}  // namespace

Result<> remove_cni_state(Pass& pass) {
  const Node& node = *pass.node;
  const Place top = TRY(node.locate(HostPath::literal(kCniStateDir)));
  const std::vector<Mount> mounts = TRY(list_mounts(node.root));
  const bool containers_remain = std::ranges::any_of(mounts, [](const Mount& mount) {
    return mount.type == "nsfs" && mount.path.parent().name() == "netns";
  });
  std::set<std::string> leaving;  // In a dry run the pods are still there.
  for (const Census census = pass.census(); const cri::Sandbox* sandbox : census.sandboxes())
    leaving.insert(sandbox->id);

  std::vector<CachedConfig> live = read_results(node);
  std::erase_if(live, [&](const CachedConfig& cache) {
    const cni::Attachment& of = cache.attachment;
    // Older plugins do not record the namespace, so any that is left may be this one's.
    const bool alive = of.netns.empty() ? containers_remain : is_alive(node.root, mounts, of.netns);
    return !alive || leaving.contains(of.sandbox);
  });
  Sweep sweep{node.root, top.path, std::move(live)};
  for (const std::string& name : cni::plugin_facts().state_dirs) sweep.empty_out(top / name);
  pass.carry_out({sweep.stage}, std::move(sweep.lines));
  return {};
}

}  // namespace hosthook::reset
