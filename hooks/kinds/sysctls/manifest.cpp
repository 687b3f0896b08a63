#include "kinds/sysctls/sysctls.hpp"
#include "manifest/entries.hpp"

namespace hosthook {

void SysctlsKind::write(const Record& record, RecordWriter& writer) {
  if (record.sysctls.empty()) return;
  writer.add_list("sysctls", record.sysctls, [](Json& json, const auto& item) {
    const SysctlEntry& entry = item.second;
    json = {{"path", item.first.str()}, {"value", codec::write_bytes(entry.value)}};
    if (!entry.boot.empty()) {
      json["boot"] = entry.boot;
      json["original"] = codec::write_bytes(entry.original);
    }
    for (const auto& [path, value] : entry.neighbours)
      json["neighbours"].push_back({{"path", codec::write_bytes(path.str())}, {"original", value}});
    for (const std::string& value : entry.earlier) json["earlier"].push_back(codec::write_bytes(value));
    codec::write_flag(json, "held", entry.held);
  });
}

void SysctlsKind::read(const Json& json, Record& record) {
  for (const Json& item : codec::read_optional_list(json, "sysctls")) {
    const HostPath path = codec::read_path(item.at("path"));
    codec::require(HostPath::literal(sysctl::kTop).contains(path.parent()),
                   "one of its sysctls is not in /proc/sys");
    SysctlEntry& entry = record.sysctls[path];
    entry.value = codec::read_bytes(item.at("value"));
    entry.boot = item.value("boot", "");
    if (!entry.boot.empty()) entry.original = codec::read_bytes(item.at("original"));
    for (const Json& other : codec::read_optional_list(item, "neighbours")) {
      const HostPath key = codec::read_path(other.at("path"));
      codec::require(HostPath::literal(sysctl::kTop).contains(key.parent()),
                     "one of its sysctls is not in /proc/sys");
      entry.neighbours[key] = codec::read_bytes(other.at("original"));
    }
    for (const Json& value : codec::read_optional_list(item, "earlier"))
      entry.earlier.insert(codec::read_bytes(value));
    entry.held = item.value("held", false);
  }
}

}  // namespace hosthook
