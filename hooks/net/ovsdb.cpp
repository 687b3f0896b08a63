// Open vSwitch bridges. One that is deleted as a link returns with ovs-vswitchd, so they go through OVSDB.

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "host/socket.hpp"
#include "net/sources.hpp"

namespace hosthook::net {
namespace {

using namespace std::chrono_literals;

constexpr const char* kDatabase = "Open_vSwitch";

/// The result of each operation. All of them happen, or none.
Result<Json> transact(const Fd& socket, Json operations) {
  operations.insert(operations.begin(), kDatabase);
  const Json request{{"method", "transact"}, {"params", std::move(operations)}, {"id", 0}};
  const auto whole = [](const std::string& text) { return text.ends_with('}') && Json::accept(text); };
  const Json reply = TRY(converse(socket, dump_json(request), whole, Deadline{10s}).and_then(parse_json));
  const Json& results = json_at(reply, "result");
  const auto failed = std::ranges::find_if(results, [](const Json& each) { return each.contains("error"); });
  if (results.is_array() && results.size() + 1 >= request["params"].size() && failed == results.end())
    return results;
  return fail(Errc::System, "Open vSwitch refused",
              dump_json(failed != results.end() ? *failed : json_at(reply, "error")));
}

Json select(const char* table, const std::vector<std::string>& columns) {
  return {{"op", "select"}, {"table", table}, {"where", Json::array()}, {"columns", columns}};
}

/// A column holds `["uuid", ID]`, or `["set", [...]]` of those.
std::set<std::string> uuids_in(const Json& column) {
  if (string_at(column, "/0") == "uuid") return {string_at(column, "/1")};
  std::set<std::string> uuids;
  for (const Json& item : json_at(column, "/1")) uuids.insert(string_at(item, "/1"));
  return uuids;
}

Result<> check_stopped_database(const Root& root, const std::vector<NetworkClaim>& wanted) {
  for (const char* file : {"/etc/openvswitch/conf.db", "/var/lib/openvswitch/conf.db"}) {
    const std::string text = TRY(root.read(HostPath::literal(file), limits::kListingBytes)).value_or("");
    for (const NetworkClaim& claim : wanted) {
      if (claim.kind != claim_kinds::kOvsBridge) continue;
      const std::string& name = claim.fields.at("name");
      if (text.find('"' + name.substr(0, name.find_first_of("*#%"))) == std::string::npos) continue;
      return fail(Errc::Unavailable, "cannot list the bridges of Open vSwitch",
                  fmt::format("it is not running, and {} mentions {}", file, name),
                  "start it, then run again");
    }
  }
  return {};
}

}  // namespace

Result<std::vector<SeenBridge>> list_ovs_bridges(const Root& root, const std::vector<NetworkClaim>& wanted) {
  const HostPath path = HostPath::literal("/run/openvswitch/db.sock");
  auto opened = open_live_socket(root, path);
  if (!opened && opened.error().os_errno != ECONNREFUSED) return Failure{opened.error()};
  const std::optional<Fd> socket = std::move(opened).value_or(std::nullopt);
  if (!socket) return check_stopped_database(root, wanted).map([] { return std::vector<SeenBridge>{}; });

  const Json tables = TRY(transact(*socket, Json::array({select("Bridge", {"_uuid", "name", "ports"}),
                                                         select("Port", {"_uuid", "interfaces"}),
                                                         select("Interface", {"_uuid", "name"})})));
  std::map<std::string, Json> rows;
  for (const Json& table : tables) {
    for (const Json& row : json_at(table, "rows")) rows[string_at(row, "/_uuid/1")] = row;
  }
  std::vector<SeenBridge> bridges;
  for (const Json& row : json_at(tables, "/0/rows")) {
    SeenBridge bridge{.name = string_at(row, "name"),
                      .handle = {.socket = path, .uuid = string_at(row, "/_uuid/1")}};
    for (const std::string& port : uuids_in(json_at(row, "ports"))) {
      for (const std::string& interface : uuids_in(json_at(rows[port], "interfaces")))
        bridge.interfaces.insert(string_at(rows[interface], "name"));
    }
    bridges.push_back(std::move(bridge));
  }
  return bridges;
}

Result<> remove_bridge(const Root& root, const OvsBridge& bridge) {
  const auto socket = TRY(open_live_socket(root, bridge.socket));
  if (!socket) return changed_meanwhile(bridge.socket.str());
  const Json mutations = Json::array({Json::array({"bridges", "delete", Json::array({"uuid", bridge.uuid})}),
                                      Json::array({"next_cfg", "+=", 1})});
  const Json mutate{
      {"op", "mutate"}, {"table", kDatabase}, {"where", Json::array()}, {"mutations", mutations}};
  const Json done = TRY(transact(*socket, Json::array({mutate, select(kDatabase, {"next_cfg"})})));

  // ovs-vswitchd then takes the bridge's links away. If it is not running, it does so when it starts.
  for (const Deadline deadline{5s}; !deadline.passed(); deadline.sleep(10ms)) {
    const Json seen = TRY(transact(*socket, Json::array({select(kDatabase, {"cur_cfg"})})));
    if (json_at(seen, "/0/rows/0/cur_cfg") >= json_at(done, "/1/rows/0/next_cfg")) break;
  }
  return {};
}

}  // namespace hosthook::net
