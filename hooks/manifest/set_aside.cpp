#include "manifest/set_aside.hpp"

#include "manifest/codec.hpp"

namespace hosthook {
namespace {

using namespace codec;

SetAside read_set_aside(const Json& json) {
  SetAside record;
  record.id = json.at("id").get<std::string>();
  record.name = json.at("name").get<std::string>();
  record.created = json.at("created").get<std::string>();
  for (const Json& entry : read_list(json.at("items"))) {
    AsideItem& item = record.items.emplace_back();
    item.place = read_place(entry);
    item.file = read_file_state(entry);
    require(item.file.content.kind != FileType::Special, "an item is not a file, symlink or directory");
    item.reason = entry.at("reason").get<std::string>();
    if (entry.contains("repairedTo")) item.repaired_to = read_sha256(entry["repairedTo"]);
  }
  record.disks = read_disks(read_optional_list(json, "disks"));
  return record;
}

}  // namespace

std::string serialize(const SetAside& record) {
  Json json{
      {"version", kSetAsideFormat}, {"id", record.id}, {"name", record.name}, {"created", record.created}};
  if (!record.disks.empty()) json["disks"] = write_disks(record.disks);
  Json& items = json["items"] = Json::array();
  for (const AsideItem& item : record.items) {
    Json& entry = items.emplace_back();
    write_place(entry, item.place);
    write_file_state(entry, item.file);
    entry["reason"] = item.reason;
    if (!item.repaired_to.empty()) entry["repairedTo"] = item.repaired_to;
  }
  return dump_json(json, 2) + '\n';
}

Result<SetAside> parse_set_aside(std::string_view text) {
  return read_record(text, kSetAsideFormat, read_set_aside);
}

}  // namespace hosthook
