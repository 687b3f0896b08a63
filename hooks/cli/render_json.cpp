#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/render.hpp"
#include "cluster/node_result.hpp"

namespace hosthook {
namespace {

/// Adds the lines to `json`, as its `paths` and its `objects`.
Json with_lines(Json json, const std::vector<Line>& lines) {
  Json paths = Json::array();
  Json objects = Json::array();
  for (const auto& [verdict, place, reason, finding, object, step] : lines) {
    Json& line = object
                     ? objects.emplace_back(Json{{"kind", object->kind}, {"name", object->name}})
                     : paths.emplace_back(Json{{"path", place.given.str()}, {"resolved", place.path.str()}});
    line.update(
        {{"verdict", to_string(verdict)}, {"attention", needs_attention(verdict)}, {"reason", reason}});
    if (!step.empty()) line["step"] = step;
    if (finding) line.update(finding->json());
    if (!is_utf8(place.path.str())) line["resolvedBase64"] = to_base64(place.path.str());
  }
  json["objects"] = std::move(objects);
  json["paths"] = std::move(paths);
  return json;
}

}  // namespace

std::string render_json(const Report& report) {
  Json json{{"version", 1},
            {"command", report.command},
            {"name", report.name},
            {"dryRun", report.dry_run},
            {"outcome", to_string(report.outcome())},
            {"exitCode", static_cast<int>(report.exit_code())},
            {"summary", report.summary()},
            {"warnings", report.warnings}};
  if (const auto& answer = report.answer)
    json["answer"] = {{"text", answer->text}, {"command", answer->command}};
  if (const auto& error = report.error) {
    json["error"] = {{"what", error->what}, {"cause", error->cause}, {"remedy", error->remedy}};
  }
  if (const auto& primary = report.primary) {
    json["primary"] = {{"netDir", primary->net_dir.str()},
                       {"config", primary->config ? Json(primary->config->str()) : Json()},
                       {"problem", primary->problem}};
    if (!primary->restart.empty()) json["primary"]["restart"] = primary->restart;
    if (!primary->stranded.empty()) json["primary"]["stranded"] = primary->stranded;
  }
  if (const auto* reset = std::get_if<ResetBody>(&report.body)) json["steps"] = reset->steps;
  if (!report.leaves.empty()) json["leaves"] = report.leaves;
  if (!report.set_aside_id.empty()) json["setAsideId"] = report.set_aside_id;
  json["next"] = Json::array();
  for (const auto& [purpose, command] : report.next)
    json["next"].push_back({{"purpose", purpose}, {"command", command}});
  json["installations"] = Json::array();
  for (const InstallationStatus& installation : report.part<StatusBody>().installations) {
    Json each = cluster::json_of(installation.identity);
    each.update({{"phase", to_string(installation.phase)},
                 {"updated", installation.updated},
                 {"attention", installation.attention}});
    json["installations"].push_back(with_lines(std::move(each), installation.lines));
  }
  json["setAside"] = Json::array();
  for (const StoredSet& set : report.part<RestoreBody>().sets) {
    json["setAside"].push_back(
        with_lines({{"id", set.id}, {"name", set.name}, {"created", set.created}}, set.lines));
  }
  json["settings"] = Json::array();
  for (const auto& [name, value, source, discovered] : report.settings)
    json["settings"].push_back({{"name", name}, {"value", value}, {"source", source}});
  json["nodes"] = Json::array();
  for (const NodeRow& row : report.part<ClusterBody>().nodes) {
    Json node{{"name", row.node}, {"outcome", to_string(row.outcome)}, {"detail", row.detail}};
    if (row.probe)
      node["probe"] = {{"outcome", to_string(row.probe->outcome)}, {"detail", row.probe->detail}};
    for (const InstallationIdentity& installation : row.installations)
      node["installations"].push_back(cluster::json_of(installation));
    json["nodes"].push_back(with_lines(std::move(node), row.lines));
  }
  if (const auto& deleted = report.part<ClusterBody>().deleted_daemon_sets; !deleted.empty())
    json["deletedDaemonSets"] = deleted;
  return dump_json(with_lines(std::move(json), report.lines), 2) + '\n';
}

}  // namespace hosthook
