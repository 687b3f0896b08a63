#include "node/caches.hpp"

#include "base/limits.hpp"
#include "cni/plugins.hpp"

namespace hosthook {
namespace {

Result<> read_cache_dir(const Node& node, const HostPath& path, const std::string& replayed_by,
                        std::vector<CachedConfig>& caches) {
  const Place place = TRY(node.locate(path));
  const auto dir = TRY(node.root.open(place));
  if (!dir) return {};
  for (const std::string& name : TRY(dir->list())) {
    const auto found = TRY(dir->stat(name));
    if (!found || found->kind != Kind::File) continue;
    auto needs = dir->open_file(name)
                     .and_then([](const Fd& file) { return file.read_all(limits::kCacheBytes); })
                     .map(cni::needs_of_cache);
    caches.push_back({.path = path / name, .replayed_by = replayed_by, .needs = std::move(needs)});
  }
  return {};
}

}  // namespace

std::vector<CachedConfig> read_caches(const Node& node) {
  auto dirs = cni::plugin_facts().replays_own_cache;
  if (node.replays_cache) dirs[""] = {HostPath::literal(kCniStateDir) / "results"};

  std::vector<CachedConfig> caches;
  for (const auto& [replayed_by, paths] : dirs) {
    for (const HostPath& path : paths) {
      const auto read = read_cache_dir(node, path, replayed_by, caches);
      if (!read) caches.push_back({.path = path, .replayed_by = replayed_by, .needs = Failure{read.error()}});
    }
  }
  return caches;
}

}  // namespace hosthook
