#include "janitor/memory.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "cluster/stored_json.hpp"

namespace hosthook::janitor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Footprint, name, adopted, recipe, directories, aliases, on_host_network)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, set, footprint, nodes)

namespace {

constexpr const char* kMemoryRole = "janitor-memory";

std::optional<Sighting> read_sighting(const Json& object) {
  try {
    auto sighting = nlohmann::json::parse(string_at(object, "/data/sighting")).get<Sighting>();
    sighting.is_saved = true;
    return sighting;
  } catch (const nlohmann::json::exception&) {
    log::warn("the ConfigMap " + string_at(object, "/metadata/name") +
              " is damaged, so the janitor cannot clean up after its DaemonSet; delete the ConfigMap");
    return std::nullopt;
  }
}

Json config_map_for(const Sighting& sighting, const std::vector<cluster::Owner>& owners) {
  Json object{
      {"apiVersion", "v1"},
      {"kind", "ConfigMap"},
      {"metadata", cluster::metadata_for(sighting.object_name(), kMemoryRole, sighting.footprint.name)}};
  object["metadata"]["ownerReferences"] = cluster::owner_references(owners);
  object["data"]["sighting"] = nlohmann::json(sighting).dump();
  return object;
}

void add_in_order(std::list<Sighting>& sightings, Sighting sighting) {
  const auto place = sighting.footprint.adopted ? sightings.end() : sightings.begin();
  sightings.insert(place, std::move(sighting));
}

}  // namespace

std::string Sighting::object_name() const {
  const std::string unique = sha256_of(set.full_name() + nlohmann::json(footprint).dump()).substr(0, 12);
  return "hosthook-janitor-" + cluster::slug(set.name) + '-' + unique;
}

Result<Memory> Memory::load(cluster::Session& session, const std::vector<std::string>& products) {
  Memory memory;
  const kube::Query query{.labels = cluster::selector_for(kMemoryRole, "")};
  for (Sighting& sighting :
       TRY(session.api.collect<Sighting>(session.core("configmaps"), query, read_sighting))) {
    if (is_wanted(sighting.footprint, products)) add_in_order(memory.sightings, std::move(sighting));
  }
  return memory;
}

Result<> Memory::save(cluster::Session& session, const std::vector<cluster::Owner>& owners) {
  const kube::Resource config_maps = session.core("configmaps");
  // A node that moves is written to its new place before it leaves the old one.
  for (Sighting& sighting : sightings) {
    if (sighting.is_saved || sighting.nodes.empty()) continue;
    TRY(session.api.apply(config_maps, config_map_for(sighting, owners)));
    sighting.is_saved = true;
  }
  for (const Sighting& sighting : sightings) {
    if (sighting.nodes.empty()) TRY(session.api.remove(config_maps, sighting.object_name()));
  }
  std::erase_if(sightings, [](const Sighting& sighting) { return sighting.nodes.empty(); });
  return {};
}

void Memory::update(const cluster::WriterSet& set) {
  for (Sighting& sighting : sightings) {
    if (!sighting.is_of(set) || sighting.set == set) continue;
    sighting.set = set;
    sighting.is_saved = false;
  }
}

void Memory::note(const cluster::WriterSet& set, const Footprint& footprint, const std::string& node) {
  bool noted = false;
  for (Sighting& sighting : sightings) {
    if (!sighting.is_of(set) || !sighting.footprint.is_related_to(footprint)) continue;
    if (sighting.footprint == footprint) {
      noted = true;
      if (sighting.nodes.insert(node).second) sighting.is_saved = false;
    } else if (sighting.footprint.adopted == footprint.adopted) {
      sighting.forget(node);
    }
  }
  if (!noted) add_in_order(sightings, {.set = set, .footprint = footprint, .nodes = {node}});
}

void Memory::forget(const cluster::WriterSet& set) {
  for (Sighting& sighting : sightings) {
    if (sighting.is_of(set)) sighting.nodes.clear();
  }
}

}  // namespace hosthook::janitor
