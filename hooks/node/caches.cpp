#include "node/caches.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "cni/plugins.hpp"
#include "node/pods.hpp"

namespace hosthook {
namespace {

/// A file that the runtime can read and we cannot may need anything (rule 15).
Result<cni::Needs> needs_of_cache_file(const std::string& text) {
  if (const auto json = parse_json(text); !json && is_utf8(text) && is_well_formed_json(text))
    return Failure{json.error()};
  return cni::needs_of_cache(text);
}

void add_cache_dir(const Node& node, const HostPath& path, const std::string& replayed_by,
                   std::vector<CachedConfig>& caches) {
  const auto read = visit_cache_dir(node, path, [&](const Place& file, const Result<std::string>& text) {
    caches.push_back({.path = file.given,
                      .replayed_by = replayed_by,
                      .needs = text.and_then(needs_of_cache_file),
                      .attachment = cni::attachment_of(text.value_or(""))});
  });
  if (!read) caches.push_back({.path = path, .replayed_by = replayed_by, .needs = Failure{read.error()}});
}

/// Whoever wrote a cache file put the sandbox's id in its name.
bool will_be_called(const CachedConfig& cache, const Census& census) {
  return std::ranges::any_of(census.holders, [&](const Census::Holder& holder) {
    if (cache.replayed_by.empty() && holder.runtime.kind() == RuntimeKind::Containerd) return false;
    return std::ranges::any_of(holder.listing.sandboxes, [&](const cri::Sandbox& sandbox) {
      return !cache.needs || cache.attachment.sandbox == sandbox.id ||
             cache.path.name().find(sandbox.id) != std::string::npos;
    });
  });
}

}  // namespace

Result<> visit_cache_dir(const Node& node, const HostPath& path, const CacheVisitor& visit) {
  const Place place = TRY(node.locate(path));
  const auto dir = TRY(node.root.open(place));
  if (!dir) return {};
  for (const std::string& name : TRY(dir->list())) {
    const auto found = TRY(dir->stat(name));
    if (!found || found->kind != FileType::File) continue;
    visit(place / name,
          dir->open_file(name).and_then([](const Fd& file) { return file.read_all(limits::kCacheBytes); }));
  }
  return {};
}

std::vector<CachedConfig> read_results(const Node& node) {
  std::vector<CachedConfig> caches;
  add_cache_dir(node, results_dir(), "", caches);
  return caches;
}

std::vector<CachedConfig> read_caches(const Node& node) {
  // The kubelet's files may name containerd while its command line names the runtime beside that.
  const bool may_replay =
      node.dirs.runtime != RuntimeKind::Containerd ||
      std::ranges::any_of(node.runtime_sockets, [&](const HostPath& socket) {
        return socket.name() != "containerd.sock" && node.root.kind_of(socket).value_or(std::nullopt);
      });
  std::vector<CachedConfig> caches = may_replay ? read_results(node) : std::vector<CachedConfig>{};
  for (const auto& [replayed_by, paths] : cni::plugin_facts().replays_own_cache) {
    for (const HostPath& path : paths) add_cache_dir(node, path, replayed_by, caches);
  }
  if (const Census census = caches.empty() ? Census{} : take_census(node, kBriefly); census.complete())
    std::erase_if(caches, [&](const CachedConfig& cache) { return !will_be_called(cache, census); });
  return caches;
}

}  // namespace hosthook
