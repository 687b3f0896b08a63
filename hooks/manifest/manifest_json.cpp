// The manifest's stored form. manifests/schemas/manifest.schema.json describes it.

#include "base/text.hpp"
#include "manifest/codec.hpp"
#include "manifest/manifest.hpp"

namespace hosthook {
namespace {

using namespace codec;

template <class Range, class Writer>
Json write_list(const Range& items, Writer writer) {
  Json list = Json::array();
  for (const auto& item : items) writer(list.emplace_back(Json::object()), item);
  return list;
}

Content read_placeable(const Json& json) {
  Content content = read_content(json);
  require(content.kind == Kind::File || content.kind == Kind::Symlink,
          "a file entry is not a file or symlink");
  return content;
}

Json write_dir(const Place& dir) {
  return {{"path", write_bytes(dir.given.str())}, {"resolved", write_bytes(dir.path.str())}};
}

Place read_dir(const Json& json) {
  Place dir = Place::at(read_path(json.at("resolved")));
  dir.given = read_path(json.at("path"));
  return dir;
}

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

void write_entry(Json& json, const FileEntry& entry) {
  write_content(json, entry.placed);
  if (!entry.earlier.empty()) json["earlier"] = write_list(entry.earlier, write_content);
  if (entry.original) {
    write_file_state(json["original"], entry.original->file);
    write_flag(json["original"], "adopted", entry.original->adopted);
  }
  write_flag(json, "plugin", entry.plugin);
  write_flag(json, "kubeconfig", entry.kubeconfig);
  write_flag(json, "generated", entry.generated);
  write_flag(json, "held", entry.held);
}

void read_entry(const Json& json, FileEntry& entry) {
  entry.placed = read_placeable(json);
  if (json.contains("earlier")) {
    for (const Json& version : read_list(json["earlier"])) entry.earlier.push_back(read_placeable(version));
  }
  if (json.contains("original")) {
    Original& original = entry.original.emplace();
    original.file = read_file_state(json["original"]);
    original.file.content = read_placeable(json["original"]);
    original.adopted = json["original"].value("adopted", false);
  }
  entry.plugin = json.value("plugin", false);
  entry.kubeconfig = json.value("kubeconfig", false);
  entry.generated = json.value("generated", false);
  entry.held = json.value("held", false);
}

void write_entry(Json& json, const FoundEntry& entry) { write_content(json, entry.content); }
void read_entry(const Json& json, FoundEntry& entry) { entry.content = read_placeable(json); }

void write_entry(Json& json, const DirectoryEntry& entry) { write_flag(json, "adopted", entry.adopted); }
void read_entry(const Json& json, DirectoryEntry& entry) { entry.adopted = json.value("adopted", false); }

void write_entry(Json& json, const GeneratedEntry& entry) {
  json["plugins"] = entry.signature.plugins;
  json["fields"] = entry.signature.fields;
  json["predating"] = write_list(entry.predating, [](Json& item, const auto& match) {
    item["resolved"] = write_bytes(match.first.str());
    write_content(item, match.second);
  });
  write_flag(json, "adopted", entry.adopted);
}

void read_entry(const Json& json, GeneratedEntry& entry) {
  json.at("plugins").get_to(entry.signature.plugins);
  json.at("fields").get_to(entry.signature.fields);
  for (const Json& item : read_list(json.at("predating"))) {
    entry.predating[read_path(item.at("resolved"))] = read_content(item);
  }
  entry.adopted = json.value("adopted", false);
}

void write_entry(Json& /*json*/, const SocketEntry& /*entry*/) {}
void read_entry(const Json& /*json*/, SocketEntry& /*entry*/) {}

void write_entry(Json& json, const ChainedConfig& config) {
  if (!config.converted_from.empty()) json["convertedFrom"] = write_bytes(config.converted_from);
  json["entries"] = write_chain(config.entries);
  json["unchained"] = write_list(config.unchained, [](Json& item, const Unchained& unchained) {
    item["sha256"] = unchained.sha256;
    write_times(item, unchained.times);
  });
  write_flag(json, "adopted", config.adopted);
}

void read_entry(const Json& json, ChainedConfig& config) {
  if (json.contains("convertedFrom")) {
    config.converted_from = read_bytes(json["convertedFrom"]);
    require(is_file_name(config.converted_from), "convertedFrom is not a file name");
  }
  config.entries = read_chain(json.at("entries"));
  for (const Json& item : read_list(json.at("unchained"))) {
    Unchained& unchained = config.unchained.emplace_back();
    unchained.sha256 = read_sha256(item.at("sha256"));
    unchained.times = read_times(item);
  }
  config.adopted = json.value("adopted", false);
}

template <class Entry>
Json write_entries(const std::map<HostPath, Entry>& entries) {
  return write_list(entries, [](Json& json, const auto& item) {
    write_place(json, item.second.place);
    write_entry(json, item.second);
  });
}

template <class Entry>
void read_entries(const Json& json, std::map<HostPath, Entry>& entries) {
  for (const Json& item : read_list(json)) {
    const Place place = read_place(item);
    if (entries.contains(place.path)) throw Damaged{place.path.str() + " is listed twice"};
    Entry& entry = entries[place.path];
    entry.place = place;
    read_entry(item, entry);
  }
}

Package read_package(const Json& json) {
  const auto format = package_format_named(string_at(json, "format"));
  if (!format) throw Damaged{"its package's format is unknown"};
  return {.format = *format,
          .name = json.at("name").get<std::string>(),
          .took_over = json.value("tookOver", false)};
}

Json write_locks(const Locks& locks) {
  return write_list(locks, [](Json& json, const std::string& lock) { json = write_bytes(lock); });
}

Locks read_locks(const Json& json) {
  Locks locks;
  for (const Json& lock : read_list(json)) locks.push_back(read_bytes(lock));
  return locks;
}

void write_pin(Json& json, const std::pair<const std::string, Pin>& item) {
  const auto& [name, pin] = item;
  json["name"] = name;
  json["version"] = pin.version;
  if (!pin.replacing.empty()) json["replacing"] = pin.replacing;
  json["placed"] = write_locks(pin.placed);
  json["earlier"] = write_locks(pin.earlier);
}

Pins read_pins(const Json& json) {
  const auto manager = manager_named(string_at(json, "manager"));
  if (!manager) throw Damaged{"its package manager is unknown"};
  Pins pins{.manager = *manager};
  for (const Json& item : read_list(json.at("packages"))) {
    const std::string name = string_at(item, "name");
    require(is_installation_name(name), "a pinned package's name is not valid");
    Pin& pin = pins.packages[name];
    pin.version = item.at("version").get<std::string>();
    pin.replacing = string_at(item, "replacing");
    pin.placed = read_locks(item.at("placed"));
    pin.earlier = read_locks(item.at("earlier"));
  }
  return pins;
}

void write_claim(Json& json, const NetworkClaim& claim) {
  json = {{"kind", claim.kind}, {"fields", claim.fields}};
}

NetworkClaim read_claim(const Json& json) {
  NetworkClaim claim{.kind = json.at("kind").get<std::string>()};
  json.at("fields").get_to(claim.fields);
  if (const auto checked = check_claim(claim); !checked) throw Damaged{checked.error().cause};
  return claim;
}

Phase read_phase(const Json& json) {
  for (const Phase phase : {Phase::Installing, Phase::Installed, Phase::Uninstalling}) {
    if (json.get<std::string>() == to_string(phase)) return phase;
  }
  throw Damaged{"its phase is unknown"};
}

Manifest read_manifest(const Json& json) {
  Manifest manifest;
  manifest.name = json.at("name").get<std::string>();
  require(is_installation_name(manifest.name), "its name is not valid");
  manifest.phase = read_phase(json.at("phase"));
  manifest.serial = read_number(json.at("serial"), INT64_MAX);
  manifest.updated = json.at("updated").get<std::string>();
  manifest.writer.id = json.at("writer").at("id").get<std::string>();
  manifest.writer.since = json.at("writer").at("since").get<std::string>();
  if (json.contains("package")) manifest.package = read_package(json["package"]);
  if (json.contains("pins")) manifest.pins = read_pins(json["pins"]);
  manifest.bin_dir = read_dir(json.at("binDir"));
  manifest.net_dir = read_dir(json.at("netDir"));
  for (const Json& base : read_list(json.at("bases"))) {
    manifest.bases[read_path(base.at("resolved"))] = base.at("identity").get<std::string>();
  }
  read_entries(json.at("files"), manifest.files);
  read_entries(json.at("found"), manifest.found);
  read_entries(json.at("directories"), manifest.directories);
  read_entries(json.at("generated"), manifest.generated);
  read_entries(json.at("sockets"), manifest.sockets);
  for (const Json& rename : read_list(json.at("renames"))) {
    manifest.renames.push_back({.suffix = read_bytes(rename.at("suffix")),
                                .only_if_no_config = rename.value("onlyIfNoConfig", false)});
  }
  manifest.chain = read_chain(json.at("chain"));
  read_entries(json.at("chained"), manifest.chained);
  if (json.contains("network")) {
    for (const Json& claim : read_list(json["network"])) manifest.network.push_back(read_claim(claim));
  }
  return manifest;
}

}  // namespace

std::string serialize(const Manifest& manifest) {
  Json json;
  json["version"] = kManifestFormat;
  json["name"] = manifest.name;
  json["phase"] = to_string(manifest.phase);
  json["serial"] = manifest.serial;
  json["updated"] = manifest.updated;
  json["writer"] = {{"id", manifest.writer.id}, {"since", manifest.writer.since}};
  if (const auto& package = manifest.package) {
    json["package"] = {{"format", to_string(package->format)}, {"name", package->name}};
    write_flag(json["package"], "tookOver", package->took_over);
  }
  if (const auto& pins = manifest.pins)
    json["pins"] = {{"manager", to_string(pins->manager)},
                    {"packages", write_list(pins->packages, write_pin)}};
  json["binDir"] = write_dir(manifest.bin_dir);
  json["netDir"] = write_dir(manifest.net_dir);
  json["bases"] = write_list(manifest.bases, [](Json& item, const auto& base) {
    item = {{"resolved", write_bytes(base.first.str())}, {"identity", base.second}};
  });
  json["found"] = write_entries(manifest.found);
  json["directories"] = write_entries(manifest.directories);
  json["generated"] = write_entries(manifest.generated);
  json["sockets"] = write_entries(manifest.sockets);
  json["renames"] = write_list(manifest.renames, [](Json& item, const Rename& rename) {
    item["suffix"] = write_bytes(rename.suffix);
    write_flag(item, "onlyIfNoConfig", rename.only_if_no_config);
  });
  json["chain"] = write_chain(manifest.chain);
  json["chained"] = write_entries(manifest.chained);
  if (!manifest.network.empty()) json["network"] = write_list(manifest.network, write_claim);
  json["files"] = write_entries(manifest.files);  // Last, since an ordered object copies its members to grow.
  return dump_json(json, 2) + '\n';
}

Result<Manifest> parse_manifest(std::string_view text) {
  return read_record(text, kManifestFormat, read_manifest);
}

}  // namespace hosthook
