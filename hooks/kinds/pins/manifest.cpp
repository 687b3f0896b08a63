#include "base/text.hpp"
#include "kinds/pins/pins.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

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
  if (const auto list = HostPath::parse(string_at(json, "list"))) pins.list = *list;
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

}  // namespace

void PinsKind::write(const Record& record, RecordWriter& writer) {
  const auto& pins = record.pins;
  if (!pins) return;
  Json json{{"manager", to_string(pins->manager)}, {"packages", write_list(pins->packages, write_pin)}};
  if (pins->list) json["list"] = pins->list->str();
  // 0.1.0 stops at a manager that it does not know, but passes over a key that it does not know.
  writer.add(pins->manager == Manager::Dnf5 ? "dnf5Pins" : "pins", json);
}

void PinsKind::read(const Json& json, Record& record) {
  for (const char* key : {"pins", "dnf5Pins"}) {
    if (json.contains(key)) record.pins = read_pins(json[key]);
  }
}

}  // namespace hosthook
