// The manifest's stored form. manifests/schemas/manifest.schema.json describes it.

#include "base/text.hpp"
#include "manifest/codec.hpp"
#include "manifest/manifest.hpp"
#include "manifest/record_writer.hpp"

namespace hosthook {
namespace {

using namespace codec;

Json write_dir(const Place& dir) {
  return {{"path", write_bytes(dir.given.str())}, {"resolved", write_bytes(dir.path.str())}};
}

Place read_dir(const Json& json) {
  Place dir = Place::at(read_path(json.at("resolved")));
  dir.given = read_path(json.at("path"));
  return dir;
}

Json write_package(const Package& package) {
  Json json{{"format", to_string(package.format)}, {"name", package.name}};
  write_flag(json, "tookOver", package.took_over);
  return json;
}

Package read_package(const Json& json) {
  const auto format = package_format_named(string_at(json, "format"));
  if (!format) throw Damaged{"its package's format is unknown"};
  return {.format = *format,
          .name = json.at("name").get<std::string>(),
          .took_over = json.value("tookOver", false)};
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
  for (const Json& alias : read_optional_list(json, "aliases"))
    manifest.aliases.insert(alias.get<std::string>());
  manifest.phase = read_phase(json.at("phase"));
  manifest.serial = read_number(json.at("serial"), INT64_MAX);
  manifest.updated = json.at("updated").get<std::string>();
  manifest.writer.id = json.at("writer").at("id").get<std::string>();
  manifest.writer.since = json.at("writer").at("since").get<std::string>();
  if (json.contains("package")) manifest.package = read_package(json["package"]);
  manifest.bin_dir = read_dir(json.at("binDir"));
  manifest.net_dir = read_dir(json.at("netDir"));
  for (const Json& base : read_list(json.at("bases"))) {
    manifest.bases[read_path(base.at("resolved"))] = base.at("identity").get<std::string>();
  }
  manifest.disks = read_disks(read_optional_list(json, "disks"));
  manifest.payload_hash = string_at(json, "payload");
  for (const Json& sentence : read_optional_list(json, "leaves"))
    manifest.leaves.push_back(sentence.get<std::string>());
  Kinds::each([&]<class K>(K) { K::read(json, manifest); });
  return manifest;
}

}  // namespace

std::string serialize(const Manifest& manifest, const std::optional<std::string>& updated) {
  RecordWriter writer;
  writer.add("version", kManifestFormat);
  writer.add("name", manifest.name);
  if (!manifest.aliases.empty()) writer.add("aliases", manifest.aliases);
  writer.add("phase", to_string(manifest.phase));
  writer.add("serial", manifest.serial);
  writer.add("updated", updated.value_or(manifest.updated));
  writer.add("writer", {{"id", manifest.writer.id}, {"since", manifest.writer.since}});
  if (manifest.package) writer.add("package", write_package(*manifest.package));
  writer.add("binDir", write_dir(manifest.bin_dir));
  writer.add("netDir", write_dir(manifest.net_dir));
  writer.add_list("bases", manifest.bases, [](Json& item, const auto& base) {
    item = {{"resolved", write_bytes(base.first.str())}, {"identity", base.second}};
  });
  if (!manifest.disks.empty()) writer.add("disks", write_disks(manifest.disks));
  if (!manifest.payload_hash.empty()) writer.add("payload", manifest.payload_hash);
  if (!manifest.leaves.empty()) writer.add("leaves", manifest.leaves);
  Kinds::each([&]<class K>(K) { K::write(manifest, writer); });
  return std::move(writer).finish();
}

Result<Manifest> parse_manifest(std::string_view text) {
  return read_record(text, kManifestFormat, read_manifest);
}

}  // namespace hosthook
