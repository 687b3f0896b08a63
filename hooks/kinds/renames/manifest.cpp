#include "kinds/renames/renames.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

void write_rename(Json& json, const Rename& rename) {
  json["suffix"] = write_bytes(rename.suffix);
  write_flag(json, "onlyIfNoConfig", rename.only_if_no_config);
}

}  // namespace

void RenamesKind::write(const Record& record, RecordWriter& writer) {
  writer.add_list("renames", record.renames, write_rename);
  if (record.renames_held) writer.add("renamesHeld", true);
}

void RenamesKind::read(const Json& json, Record& record) {
  record.renames_held = json.value("renamesHeld", false);
  for (const Json& rename : read_list(json.at("renames"))) {
    record.renames.push_back({.suffix = read_bytes(rename.at("suffix")),
                              .only_if_no_config = rename.value("onlyIfNoConfig", false)});
  }
}

}  // namespace hosthook
