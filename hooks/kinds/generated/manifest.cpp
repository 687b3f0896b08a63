#include "kinds/generated/generated.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

void write_pattern(Json& json, const GeneratedEntry& entry) {
  json["plugins"] = entry.signature.plugins;
  json["fields"] = entry.signature.fields;
  json["predating"] = write_list(entry.predating, [](Json& item, const auto& match) {
    item["resolved"] = write_bytes(match.first.str());
    write_content(item, match.second);
  });
  write_flag(json, "adopted", entry.adopted);
}

void read_pattern(const Json& json, GeneratedEntry& entry) {
  json.at("plugins").get_to(entry.signature.plugins);
  json.at("fields").get_to(entry.signature.fields);
  for (const Json& item : read_list(json.at("predating"))) {
    entry.predating[read_path(item.at("resolved"))] = read_content(item);
  }
  entry.adopted = json.value("adopted", false);
}

}  // namespace

void GeneratedKind::write(const Record& record, RecordWriter& writer) {
  write_entries(writer, "generated", record.generated, write_pattern);
}

void GeneratedKind::read(const Json& json, Record& record) {
  read_entries(json.at("generated"), record.generated, read_pattern);
}

std::vector<Place> GeneratedKind::places(const Record& record) { return places_in(record.generated); }

void GeneratedKind::move_base(Record& record, const HostPath& from, const HostPath& to) {
  for (auto& [path, entry] : record.generated) {
    if (entry.place.base != from) continue;
    for (auto& [match, content] : std::exchange(entry.predating, {}))
      entry.predating[match.moved(from, to)] = content;
  }
  move_entries(record.generated, from, to);
}

}  // namespace hosthook
