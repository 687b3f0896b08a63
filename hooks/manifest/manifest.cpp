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

bool has_packages(const Ledger& ledger) {
  return std::ranges::any_of(ledger, [](const auto& each) { return each.second.package.has_value(); });
}

}  // namespace hosthook
