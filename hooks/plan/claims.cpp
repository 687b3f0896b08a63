#include "plan/claims.hpp"

#include <algorithm>

namespace hosthook {

std::vector<Claim> claims_on(const Ledger& ledger, const HostPath& path) {
  std::vector<Claim> claims;
  for (const auto& [name, manifest] : ledger) {
    if (const auto entry = manifest.files.find(path); entry != manifest.files.end()) {
      claims.push_back({.name = name, .entry = &entry->second});
    }
  }
  std::ranges::sort(claims, std::greater{}, [&](const Claim& claim) { return ledger.at(claim.name).serial; });
  return claims;
}

bool is_untouched(const FileState& recorded, const FileState& seen) {
  const auto& [before, now] = std::pair{recorded.attributes.times, seen.attributes.times};
  return recorded.content == seen.content && before && now && before->modified == now->modified;
}

Standing standing_of(const View& view, const Ledger& ledger, const HostPath& path) {
  const Seen& seen = view.at(path);
  if (seen.absent()) return view.became_a_list(path) ? Standing::Foreign : Standing::Absent;
  const auto all = claims_on(ledger, path);
  if (all.empty()) return Standing::Foreign;

  const auto& original = all.front().entry->original;
  const bool original_bytes = original && original->file.content.same_bytes(seen.file.content);
  if (original_bytes && original->adopted) return Standing::Ours;
  // An original may have our very bytes and differ only in mode, so it is recognised first.
  if (original_bytes && is_untouched(original->file, seen.file)) return Standing::Original;
  const auto proves = [&](const Claim& claim) {
    return claim.entry->is_ours(seen.file.content) ||
           (claim.entry->kubeconfig && view.is_our_kubeconfig(path));
  };
  if (std::ranges::any_of(all, proves)) return Standing::Ours;
  return original_bytes ? Standing::Original : Standing::Foreign;
}

}  // namespace hosthook
