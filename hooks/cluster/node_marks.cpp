#include "cluster/node_marks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace hosthook::cluster {
namespace {

std::vector<std::string> claimed_conditions(const Json& node, const std::vector<NetworkClaim>& marks) {
  std::vector<std::string> types;
  for (const Json& condition : json_at(node, "/status/conditions")) {
    const auto names_it = [&](const NetworkClaim& claim) {
      return claim.kind == claim_kinds::kCondition &&
             std::ranges::all_of(claim.fields, [&](const auto& field) {
               return claim_matches(field.second, string_at(condition, field.first));
             });
    };
    if (std::ranges::any_of(marks, names_it)) types.push_back(string_at(condition, "type"));
  }
  return types;
}

/// A wildcard never stands for the domain before a `/`, so `node*` does not reach Kubernetes' own.
std::vector<std::string> claimed_annotations(const Json& node, const std::vector<NetworkClaim>& marks) {
  std::vector<std::string> keys;
  for (const auto& annotation : json_at(node, "/metadata/annotations").items()) {
    const std::string& key = annotation.key();
    const auto names_it = [&](const NetworkClaim& claim) {
      if (claim.kind != claim_kinds::kAnnotation) return false;
      const std::string& pattern = claim.fields.at("name");
      return pattern.starts_with(key.substr(0, key.find('/') + 1)) && claim_matches(pattern, key);
    };
    if (std::ranges::any_of(marks, names_it)) keys.push_back(key);
  }
  return keys;
}

class MarkRemover {
 public:
  MarkRemover(Session& session, const std::vector<NetworkClaim>& marks)
      : session_{&session}, marks_{&marks} {}

  std::set<std::string> forbidden;  ///< The annotations that stay for want of permission.

  /// The `status` subresource takes changes to annotations too, and gives no access to a node's spec.
  Result<> drop_from(NodeRow& row, bool may_be_anothers) {
    const kube::Resource nodes{.plural = "nodes"};
    const Json node = TRY(session_->api.get(nodes, row.node)).value_or(Json{});
    const std::vector<std::string> types = claimed_conditions(node, *marks_);
    const std::vector<std::string> keys = claimed_annotations(node, *marks_);
    if (may_be_anothers) {
      if (!types.empty() || !keys.empty())
        row.detail +=
            "; its annotations and conditions stay, since the add-on was not there; --node overrides that";
      return {};
    }
    Json patch;
    std::string done;
    for (const std::string& type : types) {
      patch["status"]["conditions"].push_back({{"type", type}, {"$patch", "delete"}});
      done += "; its condition " + type + " is dropped";
    }
    if (!keys.empty() && TRY(may_patch())) {
      for (const std::string& key : keys) patch["metadata"]["annotations"][key] = nullptr;
      done += fmt::format("; {} removed", counted(keys.size(), "annotation"));
    } else {
      forbidden.insert(keys.begin(), keys.end());
    }
    if (!patch.is_null()) TRY(session_->api.patch(nodes, row.node, patch, "/status"));
    row.detail += done;
    return {};
  }

 private:
  Result<bool> may_patch() {
    if (!may_patch_) may_patch_ = TRY(session_->api.may("patch", {.plural = "nodes/status"}, ""));
    return *may_patch_;
  }

  Session* session_;
  const std::vector<NetworkClaim>* marks_;
  std::optional<bool> may_patch_;
};

}  // namespace

void drop_node_marks(Session& session, const std::vector<NetworkClaim>& marks,
                     const std::set<std::string>& unselected, Report& report) {
  MarkRemover remover{session, marks};
  for (NodeRow& row : report.node_rows()) {
    if (marks.empty() || row.outcome != NodeRow::Outcome::Done) continue;
    const auto dropped = remover.drop_from(row, row.idle && unselected.contains(row.node));
    if (dropped) continue;
    row.outcome = NodeRow::Outcome::Attention;
    std::set<std::string> kinds;
    for (const NetworkClaim& mark : marks) kinds.insert(mark.kind);
    for (const std::string& kind : kinds) {
      row.lines.push_back({.verdict = Verdict::Unknown,
                           .reason = dropped.error().what + ": " + dropped.error().cause,
                           .object = Object{.kind = kind, .name = "*"}});
    }
  }
  if (remover.forbidden.empty()) return;
  report.warnings.push_back(
      fmt::format("RBAC does not let us patch nodes/status, so these annotations stay on the nodes: {}",
                  fmt::join(remover.forbidden, ", ")));
}

}  // namespace hosthook::cluster
