#include "plan/upkeep.hpp"

#include <algorithm>

namespace hosthook {
namespace {

bool records_all_of(const Manifest& manifest, const Wanted& wanted) {
  std::map<HostPath, Content> recorded;
  for (const auto& [path, entry] : manifest.found) recorded[entry.place.given] = entry.content;
  for (const auto& [path, entry] : manifest.files) {
    if (!entry.held) recorded[entry.place.given] = entry.placed;
  }
  const auto has_file = [&](const auto& item) {
    const WantedPath& want = item.second;
    const auto found = recorded.find(want.place.given);
    if (want.if_absent && found != recorded.end()) return true;
    if (found == recorded.end())
      return want.optional || static_cast<bool>(want.when) || want.image->content.kind == FileType::Directory;
    return want.kubeconfig || found->second == want.image->content;
  };
  const auto has_pattern = [&](const auto& item) { return manifest.generated.contains(item.first); };
  return manifest.chain == wanted.chain && std::ranges::all_of(wanted.paths, has_file) &&
         std::ranges::all_of(wanted.generated, has_pattern);
}

}  // namespace

bool is_still_watched(const Manifest& manifest, const Wanted& wanted, const std::string& writer,
                      const std::string& payload_hash) {
  if (manifest.phase == Phase::Uninstalling || manifest.writer.id != writer) return false;
  // An older release drops the hash whenever it rewrites the manifest, also for another installation's sake.
  return manifest.payload_hash.empty() ? records_all_of(manifest, wanted)
                                       : manifest.payload_hash == payload_hash;
}

}  // namespace hosthook
