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
  if (entry.began_unseen) json["beganUnseen"] = true;
  if (entry.began) json[entry.began->exact ? "began" : "beganBy"] = write_timestamp(entry.began->time);
  if (!entry.inherited.empty()) json["inherited"] = write_list(entry.inherited, write_birth);
  write_flag(json, "held", entry.held);
  if (!entry.neighbours.empty()) {
    json["neighbours"] = write_list(entry.neighbours, [](Json& item, const auto& file) {
      item = {{"resolved", write_bytes(file.first.str())}, {"sha256", file.second}};
    });
  }
  if (entry.rewritten.empty()) return;
  json["rewritten"] = write_list(entry.rewritten, [](Json& item, const RewrittenFile& file) {
    item["resolved"] = write_bytes(file.path.str());
    write_content(item, file.content);
    write_flag(item, "older", file.surely_older);
  });
}

void read_pattern(const Json& json, GeneratedEntry& entry) {
  json.at("plugins").get_to(entry.signature.plugins);
  json.at("fields").get_to(entry.signature.fields);
  for (const Json& item : read_list(json.at("predating"))) {
    entry.predating[read_path(item.at("resolved"))] = read_content(item);
  }
  entry.adopted = json.value("adopted", false);
  entry.held = json.value("held", false);
  for (const Json& item : read_optional_list(json, "neighbours"))
    entry.neighbours[read_path(item.at("resolved"))] = read_sha256(item.at("sha256"));
  entry.began_unseen = json.value("beganUnseen", false);
  if (json.contains("began")) entry.began = {.time = read_timestamp(json["began"])};
  if (json.contains("beganBy")) entry.began = {.time = read_timestamp(json["beganBy"]), .exact = false};
  for (const Json& item : read_optional_list(json, "inherited")) entry.inherited.insert(read_birth(item));
  for (const Json& item : read_optional_list(json, "rewritten")) {
    entry.rewritten.push_back({.path = read_path(item.at("resolved")),
                               .content = read_content(item),
                               .surely_older = item.value("older", false)});
  }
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
    for (auto& [file, hash] : std::exchange(entry.neighbours, {}))
      entry.neighbours[file.moved(from, to)] = hash;
    for (RewrittenFile& file : entry.rewritten) file.path = file.path.moved(from, to);
  }
  move_entries(record.generated, from, to);
}

void GeneratedKind::withdraw_adoption(Record& record) {
  for (auto& [path, pattern] : record.generated) pattern.adopted = false;
}

}  // namespace hosthook
