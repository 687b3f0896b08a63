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

}  // namespace

void NetworkKind::write(const Record& record, RecordWriter& writer) {
  if (!record.network.empty()) writer.add_list("network", record.network, write_claim);
  if (record.older_network.empty()) return;
  writer.add_list("olderNetwork", record.older_network, [](Json& json, const Object& part) {
    json = {{"kind", part.kind}, {"name", write_bytes(part.name)}};
  });
}

void NetworkKind::read(const Json& json, Record& record) {
  for (const Json& claim : read_optional_list(json, "network")) record.network.push_back(read_claim(claim));
  for (const Json& part : read_optional_list(json, "olderNetwork"))
    record.older_network.insert(
        {.kind = part.at("kind").get<std::string>(), .name = read_bytes(part.at("name"))});
}

}  // namespace hosthook
