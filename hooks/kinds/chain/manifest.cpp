#include "kinds/chain/chain.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

Json write_chain(const std::vector<ChainEntry>& entries) {
  return write_list(entries, [](Json& json, const ChainEntry& entry) { json = Json::parse(entry.json); });
}

std::vector<ChainEntry> read_chain(const Json& json) {
  std::vector<ChainEntry> entries;
  for (const Json& item : read_list(json)) {
    const std::string type = string_at(item, "type");
    require(is_file_name(type), "a chain entry has no type");
    entries.push_back({.type = type, .json = dump_json(item)});
  }
  return entries;
}

void write_config(Json& json, const ChainedConfig& config) {
  if (!config.converted_from.empty()) json["convertedFrom"] = write_bytes(config.converted_from);
  if (!config.network.empty()) json["networkName"] = config.network;
  json["entries"] = write_chain(config.entries);
  json["unchained"] = write_list(config.unchained, [](Json& item, const Unchained& unchained) {
    item["sha256"] = unchained.sha256;
    write_times(item, unchained.times);
  });
  write_flag(json, "adopted", config.adopted);
}

void read_config(const Json& json, ChainedConfig& config) {
  if (json.contains("convertedFrom")) {
    config.converted_from = read_bytes(json["convertedFrom"]);
    require(is_file_name(config.converted_from), "convertedFrom is not a file name");
  }
  config.network = string_at(json, "networkName");
  config.entries = read_chain(json.at("entries"));
  for (const Json& item : read_list(json.at("unchained"))) {
    Unchained& unchained = config.unchained.emplace_back();
    unchained.sha256 = read_sha256(item.at("sha256"));
    unchained.times = read_times(item);
  }
  config.adopted = json.value("adopted", false);
}

void write_own_config(Json& json, const OwnConfig& config) {
  json = {{"name", write_bytes(config.name)}, {"sha256", config.sha256},      {"meaning", config.meaning},
          {"networkName", config.network},    {"cniVersion", config.version}, {"plugins", config.plugins},
          {"entries", config.entries}};
}

OwnConfig read_own_config(const Json& json) {
  OwnConfig config;
  config.name = read_bytes(json.at("name"));
  require(is_file_name(config.name), "a config's name is not a file name");
  config.sha256 = read_sha256(json.at("sha256"));
  config.meaning = read_sha256(json.at("meaning"));
  config.network = string_at(json, "networkName");
  config.version = string_at(json, "cniVersion");
  json.at("plugins").get_to(config.plugins);
  require(!config.plugins.empty(), "a config has no plugins");
  for (const Json& entry : read_optional_list(json, "entries")) config.entries.push_back(read_sha256(entry));
  return config;
}

}  // namespace

void ChainKind::write(const Record& record, RecordWriter& writer) {
  writer.add("chain", write_chain(record.chain));
  write_entries(writer, "chained", record.chained, write_config);
  if (record.chain_into == ChainInto::All) writer.add("chainInto", "all");
  if (!record.own_configs.empty()) writer.add_list("ownConfigs", record.own_configs, write_own_config);
  if (!record.made_lists.empty())
    writer.add_list("madeLists", record.made_lists,
                    [](Json& json, const std::string& name) { json = write_bytes(name); });
}

void ChainKind::read(const Json& json, Record& record) {
  record.chain = read_chain(json.at("chain"));
  read_entries(json.at("chained"), record.chained, read_config);
  if (string_at(json, "chainInto") == "all") record.chain_into = ChainInto::All;
  for (const Json& item : read_optional_list(json, "ownConfigs"))
    record.own_configs.push_back(read_own_config(item));
  for (const Json& name : read_optional_list(json, "madeLists")) record.made_lists.insert(read_bytes(name));
}

std::vector<Place> ChainKind::places(const Record& record) { return places_in(record.chained); }

void ChainKind::move_base(Record& record, const HostPath& from, const HostPath& to) {
  move_entries(record.chained, from, to);
}

}  // namespace hosthook
