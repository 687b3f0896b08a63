#include "observe/copied_bases.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace hosthook {
namespace {

/// The hashes of the files in `dir` whose names the other directory lacks.
Result<std::multiset<std::string>> hashes_of_unmatched(const Dir& dir, const std::vector<std::string>& names,
                                                       const std::vector<std::string>& other_names) {
  std::multiset<std::string> hashes;
  for (const std::string& name : names) {
    if (std::ranges::binary_search(other_names, name)) continue;
    const auto found = TRY(dir.inspect(name));
    if (found && found->file.content.kind == FileType::File) hashes.insert(found->file.content.sha256);
  }
  return hashes;
}

Result<bool> looks_like_a_copy(const Root& root, const Manifest& manifest, const Place& from,
                               const Place& to) {
  const auto copy = TRY(root.open(to));
  if (!copy) return false;
  const bool dated = copy->born() != Timestamp{};
  const auto source = TRY(root.open(from));
  if (!source) return !dated || utc_time(copy->born().seconds) >= manifest.writer.since;
  if (dated && copy->born() < source->born()) return false;

  const std::vector<std::string> old_names = TRY(source->list());
  const std::vector<std::string> new_names = TRY(copy->list());
  const auto in_both = std::ranges::count_if(
      old_names, [&](const std::string& name) { return std::ranges::binary_search(new_names, name); });
  if (in_both * 2 >= std::ssize(old_names)) return true;

  const auto gone = TRY(hashes_of_unmatched(*source, old_names, new_names));
  const auto added = TRY(hashes_of_unmatched(*copy, new_names, old_names));
  const auto renamed =
      std::ranges::count_if(gone, [&](const std::string& hash) { return added.contains(hash); });
  return (in_both + renamed) * 2 >= std::ssize(old_names);
}

}  // namespace

std::vector<CopiedBase> find_copied_bases(const Node& node, const Ledger& ledger) {
  std::vector<CopiedBase> copies;
  std::map<HostPath, Result<Place>> leads_to;
  for (const auto& [name, manifest] : ledger) {
    std::set bases = manifest.base_places();
    if (!manifest.renames.empty()) bases.insert(manifest.net_dir);
    for (const Place& base : bases) {
      if (!leads_to.contains(base.given)) leads_to.emplace(base.given, node.locate(base.given));
      std::map<HostPath, Place> successors;
      if (const auto& now = leads_to.at(base.given)) successors.emplace(now->path, *now);
      if (base.path == manifest.bin_dir.path) successors.emplace(node.dirs.bin.path, node.dirs.bin);
      if (base.path == manifest.net_dir.path) successors.emplace(node.dirs.net.path, node.dirs.net);
      for (const auto& [path, successor] : successors) {
        if (path != base.path && looks_like_a_copy(node.root, manifest, base, successor).value_or(false))
          copies.push_back({.name = name, .from = base, .to = successor});
      }
    }
  }
  return copies;
}

}  // namespace hosthook
