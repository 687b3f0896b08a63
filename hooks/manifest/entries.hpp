#pragma once

#include <map>
#include <utility>
#include <vector>

#include "manifest/codec.hpp"
#include "manifest/record_writer.hpp"

/// What the kinds use for the entries of a record that each have a `place`, and are keyed by its resolved
/// path.
namespace hosthook {

template <class Entry, class Write>
void write_entries(RecordWriter& writer, std::string_view key, const std::map<HostPath, Entry>& entries,
                   Write write) {
  writer.add_list(key, entries, [&](Json& json, const auto& item) {
    codec::write_place(json, item.second.place);
    write(json, item.second);
  });
}

template <class Entry, class Read>
void read_entries(const Json& list, std::map<HostPath, Entry>& entries, Read read) {
  for (const Json& item : codec::read_list(list)) {
    const Place place = codec::read_place(item);
    if (entries.contains(place.path)) throw codec::Damaged{place.path.str() + " is listed twice"};
    Entry& entry = entries[place.path];
    entry.place = place;
    read(item, entry);
  }
}

template <class... Entries>
std::vector<Place> places_in(const std::map<HostPath, Entries>&... maps) {
  std::vector<Place> places;
  const auto add = [&](const auto& entries) {
    for (const auto& [path, entry] : entries) places.push_back(entry.place);
  };
  (add(maps), ...);
  return places;
}

inline void move_place(Place& place, const HostPath& from, const HostPath& to) {
  if (place.base != from) return;
  place.path = place.path.moved(from, to);
  place.base = to;
}

template <class Entry>
void move_entries(std::map<HostPath, Entry>& entries, const HostPath& from, const HostPath& to) {
  for (auto& [path, entry] : std::exchange(entries, {})) {
    move_place(entry.place, from, to);
    entries[entry.place.path] = entry;
  }
}

}  // namespace hosthook
