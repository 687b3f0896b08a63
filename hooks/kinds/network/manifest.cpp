#include "manifest/manifest.hpp"

#include "kinds/network/network.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

void write_claim(Json& json, const NetworkClaim& claim) {
  json = {{"kind", claim.kind}, {"fields", claim.fields}};
}

NetworkClaim read_claim(const Json& json) {
  NetworkClaim claim{.kind = json.at("kind").get<std::string>()};
  json.at("fields").get_to(claim.fields);
  if (const auto checked = check_claim(claim); !checked) throw Damaged{checked.error().cause};
  return claim;
}

void write_older(RecordWriter& writer, const std::set<Object>& parts) {
  writer.add_list("olderNetwork", parts, [](Json& json, const Object& part) {
    json = {{"kind", part.kind}, {"name", write_bytes(part.name)}};
  });
}

std::set<Object> read_older(const Json& json) {
  std::set<Object> parts;
  for (const Json& part : read_optional_list(json, "olderNetwork"))
    parts.insert({.kind = part.at("kind").get<std::string>(), .name = read_bytes(part.at("name"))});
  return parts;
}

void write_pod_network(Json& json, const cni::PodNetwork& network) {
  const auto write_path = [](Json& item, const HostPath& path) { item = write_bytes(path.str()); };
  json = {{"name", network.name},
          {"bridges", network.bridges},
          {"leaseDirs", write_list(network.lease_dirs, write_path)},
          {"cacheDirs", write_list(network.cache_dirs, write_path)}};
}

cni::PodNetwork read_pod_network(const Json& json) {
  cni::PodNetwork network{.name = json.at("name").get<std::string>()};
  json.at("bridges").get_to(network.bridges);
  require(!network.bridges.empty(), "one of its pod networks has no bridge");
  for (const Json& dir : read_list(json.at("leaseDirs"))) network.lease_dirs.insert(read_path(dir));
  for (const Json& dir : read_list(json.at("cacheDirs"))) network.cache_dirs.insert(read_path(dir));
  return network;
}

}  // namespace

void NetworkKind::write(const Record& record, RecordWriter& writer) {
  if (!record.network.empty()) writer.add_list("network", record.network, write_claim);
  if (!record.older_network.empty()) write_older(writer, record.older_network);
  if (!record.pod_networks.empty()) writer.add_list("podNetworks", record.pod_networks, write_pod_network);
  if (record.pod_networks_held) writer.add("podNetworksHeld", true);
}

void NetworkKind::read(const Json& json, Record& record) {
  for (const Json& claim : read_optional_list(json, "network")) record.network.push_back(read_claim(claim));
  record.older_network = read_older(json);
  for (const Json& network : read_optional_list(json, "podNetworks"))
    record.pod_networks.insert(read_pod_network(network));
  record.pod_networks_held = json.value("podNetworksHeld", false);
}

std::string serialize_older_network(const std::set<Object>& parts) {
  RecordWriter writer;
  writer.add("version", kManifestFormat);
  write_older(writer, parts);
  return std::move(writer).finish();
}

Result<std::set<Object>> parse_older_network(std::string_view text) {
  return read_record(text, kManifestFormat, read_older);
}

}  // namespace hosthook
