#include "cluster/conditions.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace hosthook::cluster {
namespace {

Result<> drop_from(Session& session, const std::vector<NetworkClaim>& conditions, NodeRow& row) {
  const kube::Resource nodes{.plural = "nodes"};
  const Json node = TRY(session.api.get(nodes, row.node)).value_or(Json{});
  for (const Json& condition : json_at(node, "/status/conditions")) {
    const auto names_it = [&](const NetworkClaim& claim) {
      return std::ranges::all_of(claim.fields, [&](const auto& field) {
        return claim_matches(field.second, string_at(condition, field.first));
      });
    };
    if (std::ranges::none_of(conditions, names_it)) continue;
    const std::string type = string_at(condition, "type");
    Json patch;
    patch["status"]["conditions"].push_back({{"type", type}, {"$patch", "delete"}});
    TRY(session.api.patch(nodes, row.node, patch, "/status"));
    row.detail += "; its condition " + type + " is dropped";
  }
  return {};
}

}  // namespace

void drop_conditions(Session& session, const std::vector<NetworkClaim>& conditions,
                     std::vector<NodeRow>& rows) {
  for (NodeRow& row : rows) {
    if (conditions.empty() || row.outcome != NodeRow::Outcome::Done) continue;
    const auto dropped = drop_from(session, conditions, row);
    if (dropped) continue;
    row.outcome = NodeRow::Outcome::Attention;
    row.lines.push_back({.verdict = Verdict::Unknown,
                         .reason = dropped.error().what + ": " + dropped.error().cause,
                         .object = Object{.kind = claim_kinds::kCondition, .name = "*"}});
  }
}

}  // namespace hosthook::cluster
