#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/render.hpp"

namespace hosthook {
namespace {

Json lines_json(const std::vector<Line>& lines) {
  Json list = Json::array();
  for (const auto& [verdict, place, reason, finding] : lines) {
    Json& line = list.emplace_back(Json{{"path", place.given.str()},
                                        {"resolved", place.path.str()},
                                        {"verdict", to_string(verdict)},
                                        {"attention", needs_attention(verdict)},
                                        {"reason", reason}});
    if (finding) line.update({{"check", finding->check}, {"effect", finding->effect}, {"fix", finding->fix}});
    if (!is_utf8(place.path.str())) line["resolvedBase64"] = to_base64(place.path.str());
  }
  return list;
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
  if (const auto& error = report.error) {
    json["error"] = {{"what", error->what}, {"cause", error->cause}, {"remedy", error->remedy}};
  }
  if (const auto& primary = report.primary) {
    json["primary"] = {{"netDir", primary->net_dir.str()},
                       {"config", primary->config ? Json(primary->config->str()) : Json()},
                       {"problem", primary->problem}};
  }
  if (!report.set_aside_id.empty()) json["setAsideId"] = report.set_aside_id;
  json["next"] = Json::array();
  for (const auto& [purpose, command] : report.next)
    json["next"].push_back({{"purpose", purpose}, {"command", command}});
  json["installations"] = Json::array();
  for (const Section& section : report.installations) {
    json["installations"].push_back({{"name", section.name},
                                     {"phase", section.state},
                                     {"updated", section.time},
                                     {"attention", section.attention},
                                     {"paths", lines_json(section.lines)}});
  }
  json["setAside"] = Json::array();
  for (const Section& section : report.set_aside) {
    json["setAside"].push_back({{"id", section.name},
                                {"name", section.state},
                                {"created", section.time},
                                {"paths", lines_json(section.lines)}});
  }
  json["settings"] = Json::array();
  for (const auto& [name, value, source] : report.settings)
    json["settings"].push_back({{"name", name}, {"value", value}, {"source", source}});
  json["nodes"] = Json::array();
  for (const NodeRow& row : report.nodes) {
    json["nodes"].push_back({{"name", row.node},
                             {"outcome", to_string(row.outcome)},
                             {"detail", row.detail},
                             {"paths", lines_json(row.lines)}});
  }
  json["paths"] = lines_json(report.lines);
  return dump_json(json, 2) + '\n';
}

}  // namespace hosthook
