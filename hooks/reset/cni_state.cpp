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
  Sweep(const Root& root, std::map<HostPath, std::string> in_use)
      : root_{&root}, in_use_{std::move(in_use)} {}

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
      if (in_use_.contains(item.path) || (!folder && found->kind != FileType::File)) {
        lines.push_back(
            {.verdict = Verdict::Kept,
             .place = item,
             .reason = in_use_.try_emplace(item.path, "it is not a lease or a cache file").first->second});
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

  const Root* root_;
  std::map<HostPath, std::string> in_use_;
};

/// A namespace is a mount, whatever its maker has named it, or else `/proc/PID/ns/net`.
bool is_alive(const Root& root, const std::vector<Mount>& mounts, const std::string& netns) {
  const HostPath path = HostPath{}.follow(netns);
  if (netns.starts_with("/proc/"))
    return root.kind_of(path.parent()).value_or(FileType::Directory).has_value();
  return std::ranges::any_of(
      mounts, [&](const Mount& mount) { return mount.type == "nsfs" && mount.path.name() == path.name(); });
}

/// A result that cannot be read, or is in an old format, still has its network at the start of its name.
bool may_be_on(const CachedConfig& cache, const std::string& network) {
  if (!cache.attachment.network.empty()) return cache.attachment.network == network;
  const bool no_result_is_known = cache.path == results_dir();
  return no_result_is_known || cache.path.name().starts_with(network + '-');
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

  const auto networks = node.root.list(top.path / "networks").value_or(std::vector<std::string>{});
  std::map<HostPath, std::string> in_use;
  for (const CachedConfig& cache : read_results(node)) {
    const cni::Attachment& of = cache.attachment;
    // Older plugins do not record the namespace, so any that is left may be this one's.
    const bool alive = of.netns.empty() ? containers_remain : is_alive(node.root, mounts, of.netns);
    if (!alive || leaving.contains(of.sandbox)) continue;
    const std::string why = "a container that is no pod may still use it";
    for (const std::string& dir : cni::plugin_facts().state_dirs) {
      in_use.emplace(top.path / dir / cache.path.name(), why);
      if (is_file_name(of.sandbox)) in_use.emplace(top.path / dir / of.sandbox, why);
    }
    for (const std::string& network : networks) {
      if (may_be_on(cache, network)) in_use.emplace(top.path / "networks" / network, why);
    }
  }
  Sweep sweep{node.root, std::move(in_use)};
  for (const std::string& name : cni::plugin_facts().state_dirs) sweep.empty_out(top / name);
  pass.carry_out({sweep.stage}, std::move(sweep.lines));
  return {};
}

}  // namespace hosthook::reset
