#include "manifest/manifest.hpp"

#include <algorithm>

namespace hosthook {
namespace {

void move_place(Place& place, const HostPath& from, const HostPath& to) {
  if (place.base != from) return;
  place.path = place.path.moved(from, to);
  place.base = to;
}

template <class Entry>
void move_entries(std::map<HostPath, Entry>& entries, const HostPath& from, const HostPath& to) {
  for (auto& [path, entry] : std::exchange(entries, {})) {
    if constexpr (std::is_same_v<Entry, GeneratedEntry>) {
      for (auto& [match, content] : std::exchange(entry.predating, {})) {
        entry.predating[entry.place.base == from ? match.moved(from, to) : match] = content;
      }
    }
    move_place(entry.place, from, to);
    entries[entry.place.path] = entry;
  }
}

}  // namespace

std::vector<Content> FileEntry::versions() const {
  std::vector all{placed};
  all.insert(all.end(), earlier.begin(), earlier.end());
  return all;
}

bool FileEntry::is_ours(const Content& seen) const {
  const auto matches = [&](const Content& version) { return version.same_bytes(seen); };
  return matches(placed) || std::ranges::any_of(earlier, matches);
}

bool Manifest::owns_nothing() const {
  return files.empty() && directories.empty() && generated.empty() && sockets.empty() && chained.empty() &&
         network.empty() && !pins;
}

std::vector<Place> Manifest::places() const {
  std::vector<Place> all;
  const auto add = [&](const auto& entries) {
    for (const auto& [path, entry] : entries) all.push_back(entry.place);
  };
  add(files);
  add(found);
  add(directories);
  add(generated);
  add(sockets);
  add(chained);
  return all;
}

std::set<Place> Manifest::base_places() const {
  std::set<Place> all;
  for (const Place& place : places()) all.insert(place.top());
  return all;
}

void Manifest::move_base(const HostPath& from, const HostPath& to) {
  move_place(bin_dir, from, to);
  move_place(net_dir, from, to);
  move_entries(files, from, to);
  move_entries(found, from, to);
  move_entries(directories, from, to);
  move_entries(generated, from, to);
  move_entries(sockets, from, to);
  move_entries(chained, from, to);
  if (const auto base = bases.extract(from)) bases[to] = base.mapped();
}

bool has_packages(const Ledger& ledger) {
  return std::ranges::any_of(ledger, [](const auto& each) { return each.second.package.has_value(); });
}

std::string_view to_string(Phase phase) {
  if (phase == Phase::Installing) return "installing";
  return phase == Phase::Installed ? "installed" : "uninstalling";
}

}  // namespace hosthook
