#include "node/caches.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "cni/plugins.hpp"
#include "host/clock.hpp"
#include "node/pods.hpp"

namespace hosthook {
namespace {

/// A file that the runtime can read and we cannot may need anything (rule 15).
Result<cni::Needs> needs_of_cache_file(const std::string& text) {
  if (const auto json = parse_json(text); !json && is_utf8(text) && is_well_formed_json(text))
    return Failure{json.error()};
  return cni::needs_of_cache(text);
}

Result<> visit_files(const Node& node, const HostPath& path, const auto& visit) {
  const Place place = TRY(node.locate(path));
  const auto dir = TRY(node.root.open(place));
  if (!dir) return {};
  for (const std::string& name : TRY(dir->list())) {
    const auto found = TRY(dir->stat(name));
    if (!found || found->kind != FileType::File) continue;
    visit(place / name, *found,
          dir->open_file(name).and_then([](const Fd& file) { return file.read_all(limits::kCacheBytes); }));
  }
  return {};
}

void add_cache_dir(const Node& node, const HostPath& path, const std::string& replayed_by,
                   std::vector<CachedConfig>& caches) {
  const auto add = [&](const Place& file, const Stat& stat, const Result<std::string>& text) {
    caches.push_back({.path = file.given,
                      .replayed_by = replayed_by,
                      .needs = text.and_then(needs_of_cache_file),
                      .attachment = cni::attachment_of(text.value_or("")),
                      .written = stat.attributes.times.value_or(Times{}).modified.seconds});
  };
  const auto read = visit_files(node, path, add);
  if (!read) caches.push_back({.path = path, .replayed_by = replayed_by, .needs = Failure{read.error()}});
}

/// Multus's own file for a sandbox has that sandbox's id as its name, and does not say whose it is.
void name_pods_by_sandbox(std::vector<CachedConfig>& caches) {
  std::map<std::string, cni::Attachment> by_sandbox;
  for (const CachedConfig& cache : caches) {
    if (!cache.attachment.pod.empty()) by_sandbox.emplace(cache.attachment.sandbox, cache.attachment);
  }
  for (CachedConfig& cache : caches) {
    const auto found = by_sandbox.find(cache.path.name());
    if (found != by_sandbox.end() && cache.attachment.pod.empty()) cache.attachment = found->second;
  }
}

/// The files of a meta-plugin's own whose sandbox has no result anywhere. Such a sandbox is either gone or
/// still being set up, and it cannot be the latter once every live pod has a result.
std::set<HostPath> abandoned_among(const std::vector<CachedConfig>& caches, const LivePods& live) {
  std::set<std::string> without_result = live.uids;
  for (const CachedConfig& cache : caches) {
    if (!cache.needs) return {};
    without_result.erase(cache.attachment.pod_uid);
  }
  if (!without_result.empty()) return {};
  std::set<HostPath> abandoned;
  for (const CachedConfig& cache : caches) {
    if (cache.replayed_by.empty() || !cache.attachment.sandbox.empty()) continue;
    const std::string sandbox = cache.path.name();
    const auto is_its_result = [&](const CachedConfig& other) {
      return other.path != cache.path && other.path.str().find(sandbox) != std::string::npos;
    };
    if (std::ranges::none_of(caches, is_its_result)) abandoned.insert(cache.path);
  }
  return abandoned;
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
  return visit_files(
      node, path,
      [&](const Place& file, const Stat& /*stat*/, const Result<std::string>& text) { visit(file, text); });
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
  std::vector<CachedConfig> caches;
  for (const auto& [replayed_by, paths] : cni::plugin_facts().replays_own_cache) {
    for (const HostPath& path : paths) add_cache_dir(node, path, replayed_by, caches);
  }
  // Even the results that will not be replayed tell which pod a sandbox is of.
  if (may_replay || !caches.empty())
    std::ranges::move(read_results(node), std::inserter(caches, caches.begin()));
  if (caches.empty()) return caches;
  name_pods_by_sandbox(caches);
  if (const Census census = take_census(node, kBriefly); census.complete()) {
    std::erase_if(caches, [&](const CachedConfig& cache) { return !will_be_called(cache, census); });
  } else {
    drop_caches_of_gone_pods(node, caches);
  }
  std::erase_if(caches, [&](const CachedConfig& cache) { return cache.replayed_by.empty() && !may_replay; });
  return caches;
}

void drop_caches_of_gone_pods(const Node& node, std::vector<CachedConfig>& caches) {
  if (!node.live_pods) return;
  const LivePods& live = *node.live_pods;
  const std::int64_t valid_before = live.valid_before(clock_now().seconds);
  std::set<std::string> newer_sandboxes;
  for (const CachedConfig& cache : caches) {
    if (cache.written >= valid_before && !cache.attachment.sandbox.empty())
      newer_sandboxes.insert(cache.attachment.sandbox);
  }
  const std::set<HostPath> abandoned = abandoned_among(caches, live);
  std::erase_if(caches, [&](const CachedConfig& cache) {
    const cni::Attachment& of = cache.attachment;
    if (cache.written >= valid_before || newer_sandboxes.contains(of.sandbox)) return false;
    return live.is_gone(of.pod_uid) || abandoned.contains(cache.path);
  });
}

}  // namespace hosthook
