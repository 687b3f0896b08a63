#include "cluster/node_result.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"

namespace hosthook::cluster {
namespace {

constexpr std::size_t kMessageBytes = 2000;
constexpr std::size_t kDetailBytes = 250;  ///< Fits even if every byte has to be escaped.

std::string detail_of(const Report& report) {
  if (const auto& error = report.error) return fmt::format("{}: {}", error->what, error->cause);
  std::string detail = report.counts();
  std::vector<std::string> names;
  for (const InstallationStatus& installation : report.part<StatusBody>().installations)
    names.push_back(installation.identity.name);
  for (const StoredSet& set : report.part<RestoreBody>().sets) names.push_back(set.id);
  if (!names.empty()) detail += fmt::format(" in {}", fmt::join(names, ", "));
  if (const auto& primary = report.primary) {
    const char* no_config =
        report.dry_run ? "; the node would have no CNI config" : "; the node now has no CNI config";
    detail += primary->config ? "; the runtime will use " + primary->config->name() : no_config;
    if (!primary->problem.empty()) detail += ", but " + primary->problem;
    if (!primary->stranded.empty())
      detail += fmt::format("; {} cannot be stopped until a network is installed",
                            counted(primary->stranded.size(), "pod"));
    if (!primary->restart.empty())
      detail += fmt::format("; {} to restart", counted(primary->restart.size(), "pod"));
  }
  for (const std::string& warning : report.warnings) detail += "; warning: " + warning;
  return detail;
}

/// The coordinator needs a node's troubles, what an uninstall did not look at, and from the dry run of an
/// uninstall also what would change.
bool is_passed_on(Verdict verdict, const std::string& command, bool dry_run) {
  return needs_attention(verdict) ||
         (command == "uninstall" && (verdict == Verdict::Skipped || (is_change(verdict) && dry_run)));
}

std::string stdout_in(const std::string& log) {
  std::istringstream stream{log};
  std::string printed;
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(R"({"time":)")) printed += line + '\n';  // Those are from stderr.
  }
  return printed;
}

std::set<std::string> strings_in(const Json& list) {
  std::set<std::string> strings;
  for (const Json& each : list) {
    if (each.is_string()) strings.insert(each.get<std::string>());
  }
  return strings;
}

void read_installations(const Json& list, NodeRow& row) {
  for (const Json& each : list) {
    row.installations.push_back({.name = string_at(each, "name"),
                                 .aliases = strings_in(json_at(each, "aliases")),
                                 .recipe_hash = string_at(each, "recipeHash"),
                                 .pod_namespace = string_at(each, "namespace"),
                                 .directories = strings_in(json_at(each, "directories"))});
  }
}

void read_lines(const Json& paths, std::vector<Line>& lines) {
  for (const Json& path : paths) {
    for (auto verdict = Verdict::Created; verdict <= Verdict::Unknown;
         verdict = static_cast<Verdict>(static_cast<int>(verdict) + 1)) {
      if (string_at(path, "verdict") != to_string(verdict)) continue;
      lines.push_back({.verdict = verdict,
                       .place = Place::at(HostPath{}.follow(string_at(path, "path"))),
                       .reason = string_at(path, "reason")});
      if (path.contains("kind"))
        lines.back().object = {.kind = string_at(path, "kind"), .name = string_at(path, "name")};
      if (auto finding = Finding::of(path)) lines.back().finding = *std::move(finding);
    }
  }
}

}  // namespace

Json json_of(const InstallationIdentity& installation) {
  Json json{{"name", installation.name}};
  if (!installation.aliases.empty()) json["aliases"] = installation.aliases;
  if (!installation.recipe_hash.empty()) json["recipeHash"] = installation.recipe_hash;
  if (!installation.pod_namespace.empty()) json["namespace"] = installation.pod_namespace;
  if (!installation.directories.empty()) json["directories"] = installation.directories;
  return json;
}

std::string termination_message(const Report& report) {
  Json message{{"outcome", to_string(report.outcome())},
               {"detail", detail_of(report).substr(0, kDetailBytes)},
               {"setAsideId", report.set_aside_id},
               {"idle", report.all_lines().empty()},
               {"hasConfig", report.primary && report.primary->config},
               {"installations", Json::array()},
               {"paths", Json::array()}};
  if (const auto* listing = std::get_if<Listing>(&report.body)) message["sha256"] = sha256_of(listing->text);
  std::size_t room =
      kMessageBytes - dump_json(message).size() - std::string_view{R"(,"omitted":4294967295)"}.size();
  std::size_t omitted = 0;
  const auto add = [&](const char* list, Json item) {
    const std::size_t size = dump_json(item).size() + 1;
    if (size > room) {
      ++omitted;
      return;
    }
    room -= size;
    message[list].push_back(std::move(item));
  };
  for (const InstallationStatus& each : report.part<StatusBody>().installations)
    add("installations", json_of(each.identity));
  // The coordinator goes by what can be repaired and by what harms pods, so those must not be left out.
  std::vector<const Line*> lines = report.all_lines();
  std::ranges::stable_sort(lines, std::greater{}, [](const Line* line) {
    const Finding finding = line->finding ? *line->finding : Finding{};
    return std::pair{finding.harm, finding.repair};
  });
  for (const Line* line : lines) {
    if (!is_passed_on(line->verdict, report.command, report.dry_run)) continue;
    const auto& object = line->object;
    Json path = object ? Json{{"kind", object->kind}, {"name", object->name}}
                       : Json{{"path", line->place.given.str()}};
    path.update({{"verdict", to_string(line->verdict)}, {"reason", line->reason}});
    if (line->finding) path.update(line->finding->json());
    add("paths", std::move(path));
  }
  message["omitted"] = omitted;
  // These count for least, since the coordinator has the recipe itself unless the DaemonSet is gone.
  for (const std::string& sentence : report.leaves) {
    Json longer = message;
    longer["leaves"].push_back(sentence);
    if (dump_json(longer).size() > kMessageBytes) break;
    message = std::move(longer);
  }
  return dump_json(message);
}

NodeResult read_termination_message(const std::string& message, int exit_code) {
  const Json json = parse_json(message).value_or(Json{});
  const std::string outcome = string_at(json, "outcome");
  NodeResult result{.row = {.outcome = NodeRow::Outcome::Failed,
                            .detail = string_at(json, "detail"),
                            .set_aside_id = string_at(json, "setAsideId"),
                            .idle = json_at(json, "idle") == true,
                            .has_config = json_at(json, "hasConfig") == true,
                            .old_worker = !outcome.empty() && !json.contains("installations")}};
  if (outcome.empty()) {
    result.row.detail = fmt::format("the worker exited with {} and no result{}{}", exit_code,
                                    message.empty() ? "" : ": ", message.substr(0, kDetailBytes));
  }
  if (exit_code == 0 && outcome == to_string(ExitCode::Done)) result.row.outcome = NodeRow::Outcome::Done;
  if (exit_code == 0 && outcome == to_string(ExitCode::Attention))
    result.row.outcome = NodeRow::Outcome::Attention;
  read_lines(json_at(json, "paths"), result.row.lines);
  read_installations(json_at(json, "installations"), result.row);
  for (const Json& sentence : json_at(json, "leaves")) {
    if (sentence.is_string()) result.row.leaves.push_back(sentence.get<std::string>());
  }
  result.listing_sha256 = string_at(json, "sha256");
  if (const Json& omitted = json_at(json, "omitted"); omitted.is_number_unsigned())
    omitted.get_to(result.omitted);
  return result;
}

std::optional<std::string> read_listing(const std::string& log, const std::string& sha256) {
  std::string text = stdout_in(log);
  return sha256_of(text) == sha256 ? std::optional{std::move(text)} : std::nullopt;
}

bool read_worker_log(const std::string& log, NodeRow& row) {
  const auto json = parse_json(stdout_in(log));
  if (!json) return false;
  std::vector<Line> lines;
  for (const char* key : {"paths", "objects"}) {
    read_lines(json_at(*json, key), lines);
    for (const Json& installation : json_at(*json, "installations"))
      read_lines(json_at(installation, key), lines);
  }
  std::erase_if(lines, [&](const Line& line) {
    return !is_passed_on(line.verdict, string_at(*json, "command"), json_at(*json, "dryRun") == true);
  });
  row.lines = std::move(lines);
  row.installations.clear();
  read_installations(json_at(*json, "installations"), row);
  return true;
}

}  // namespace hosthook::cluster
