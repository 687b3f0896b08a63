#include "manifest/manifest.hpp"

#include <algorithm>

#include "manifest/entries.hpp"

namespace hosthook {

bool Manifest::owns_nothing() const {
  bool empty = true;
  Kinds::each([&]<class K>(K) { empty = empty && K::is_empty(*this); });
  return empty;
}

std::vector<Place> Manifest::places() const {
  std::vector<Place> all;
  Kinds::each([&]<class K>(K) { std::ranges::move(K::places(*this), std::back_inserter(all)); });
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
  Kinds::each([&]<class K>(K) { K::move_base(*this, from, to); });
  if (const auto base = bases.extract(from)) bases[to] = base.mapped();
  disks.erase(from);
}

std::string name_on_node(const Ledger& ledger, const std::string& name,
                         const std::vector<std::string>& aliases, const Writer& writer) {
  if (ledger.contains(name)) return name;
  for (const auto& [other, manifest] : ledger) {
    const bool same_scope = writer.id.empty() || manifest.writer.scope() == writer.scope();
    const auto is_its_name = [&](const std::string& each) {
      return each == manifest.name || manifest.aliases.contains(each);
    };
    if (same_scope && (is_its_name(name) || std::ranges::any_of(aliases, is_its_name))) return other;
  }
  return name;
}

bool has_packages(const Ledger& ledger) {
  return std::ranges::any_of(ledger, [](const auto& each) { return each.second.package.has_value(); });
}

}  // namespace hosthook
