#include "compare/codec.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/network_claim.hpp"
#include "host/local.hpp"

namespace hosthook::compare {
namespace {

constexpr const char* kFormatKey = "hosthookSnapshot";
constexpr int kSnapshotFormat = 1;

using Names = std::set<std::string>;

Names texts_of(const std::set<HostPath>& paths) {
  Names texts;
  for (const HostPath& path : paths) texts.insert(path.str());
  return texts;
}

Json json_of(const Object& object, const Item& item) {
  Json json{{"kind", object.kind}, {"name", object.name}};
  for (const auto& [fact, value] : item.facts) json[fact] = value;
  if (item.vital) json["vital"] = true;
  if (!item.config) return json;
  const auto& [network, bridges, sha256, entries] = *item.config;
  json["config"] = {
      {"network", network}, {"bridges", bridges}, {"sha256", sha256}, {"entries", Json::array()}};
  for (const ConfigEntry& entry : entries) {
    json["config"]["entries"].push_back(
        {{"type", entry.type}, {"sha256", entry.sha256}, {"calls", entry.calls}, {"files", entry.files}});
  }
  return json;
}

/// The object, with a last member whose elements are JSON text already.
std::string with_list(const Json& object, const char* key, const std::vector<std::string>& elements) {
  std::string text = dump_json(object);
  text.pop_back();
  return fmt::format("{},\"{}\":[\n{}\n]}}", text, key, fmt::join(elements, ",\n"));
}

std::string text_of(Json head, const NodeState& state) {
  head.update({{"taken", state.taken},
               {"binDir", state.bin_dir.str()},
               {"netDir", state.net_dir.str()},
               {"kubeletDir", state.kubelet_dir.str()},
               {"paths", texts_of(state.paths)},
               {"network", state.has_network},
               {"unknown", Json::array()}});
  for (const auto& [object, reason] : state.unknown)
    head["unknown"].push_back({{"kind", object.kind}, {"name", object.name}, {"reason", reason}});
  head["samples"] = Json::array();
  for (const auto& [object, item] : state.samples) head["samples"].push_back(json_of(object, item));
  std::vector<std::string> lines;
  for (const auto& [object, item] : state.items) lines.push_back(dump_json(json_of(object, item)));
  return with_list(head, "items", lines);
}

Failure too_large(const char* remedy) {
  return fail(Errc::BadInput, "cannot take a snapshot",
              fmt::format("it would be larger than {} MiB", limits::kSnapshotBytes / limits::kMiB), remedy);
}

Result<std::string> within_limit(const std::string& text, const Failure& refusal) {
  if (text.size() < limits::kSnapshotBytes) return text + '\n';
  return refusal;
}

/// Reading throws this, or the JSON library's own exception.
struct Damaged : std::exception {};

const Json& list_at(const Json& object, const char* key) {
  if (!object.at(key).is_array()) throw Damaged{};
  return object.at(key);
}

HostPath read_path(const Json& text) {
  const auto path = HostPath::parse(text.get<std::string>());
  if (!path || path->str() != text.get<std::string>()) throw Damaged{};
  return *path;
}

std::set<HostPath> read_paths(const Json& object) {
  std::set<HostPath> paths;
  for (const Json& text : list_at(object, "paths")) paths.insert(read_path(text));
  return paths;
}

Object read_object(const Json& json) {
  Object object{.kind = json.at("kind").get<std::string>(), .name = json.at("name").get<std::string>()};
  if (object.kind == kFile) {
    read_path(json.at("name"));
  } else if (object.kind != kSysctl &&
             std::ranges::count(claim_forms(), object.kind, &ClaimForm::kind) == 0) {
    throw Damaged{};
  }
  return object;
}

Config read_stored_config(const Json& json) {
  Config config{.network = json.at("network").get<std::string>(),
                .bridges = json.at("bridges").get<Names>(),
                .sha256 = json.at("sha256").get<std::string>()};
  for (const Json& entry : list_at(json, "entries")) {
    config.entries.push_back({.type = entry.at("type").get<std::string>(),
                              .sha256 = entry.at("sha256").get<std::string>(),
                              .calls = entry.at("calls").get<Names>(),
                              .files = entry.at("files").get<Names>()});
  }
  return config;
}

Item read_item(const Json& json) {
  Item item;
  for (const auto& [key, value] : json.items()) {
    if (key == "config") {
      item.config = read_stored_config(value);
    } else if (key == "vital") {
      item.vital = value.get<bool>();
    } else if (key != "kind" && key != "name") {
      item.facts[key] = value.get<std::string>();
    }
  }
  return item;
}

NodeState read_node(const Json& json) {
  NodeState state{.taken = json.at("taken").get<std::string>(),
                  .bin_dir = read_path(json.at("binDir")),
                  .net_dir = read_path(json.at("netDir")),
                  .kubelet_dir = read_path(json.at("kubeletDir")),
                  .paths = read_paths(json),
                  .has_network = json.at("network").get<bool>()};
  for (const Json& each : list_at(json, "unknown"))
    state.unknown[read_object(each)] = each.at("reason").get<std::string>();
  for (const Json& each : list_at(json, "samples")) state.samples[read_object(each)] = read_item(each);
  for (const Json& each : list_at(json, "items")) {
    if (!state.items.emplace(read_object(each), read_item(each)).second) throw Damaged{};
  }
  return state;
}

ClusterState read_cluster(const Json& json) {
  ClusterState state{.taken = json.at("taken").get<std::string>(),
                     .is_of_every_node = json.at("everyNode").get<bool>()};
  for (const Json& each : list_at(json, "unknown"))
    state.unknown[each.at("node").get<std::string>()] = each.at("reason").get<std::string>();
  for (const Json& each : list_at(json, "nodes")) {
    if (!state.nodes.emplace(each.at("node").get<std::string>(), read_node(each)).second) throw Damaged{};
  }
  if (state.nodes.empty()) throw Damaged{};
  if (!json.contains("daemonSets")) return state;
  auto& sets = state.daemon_sets.emplace();
  for (const Json& each : list_at(json, "daemonSets"))
    sets[each.at("name").get<std::string>()] = read_paths(each);
  return state;
}

/// Other JSON of that size could take minutes to parse: one with a huge object, or with millions of tiny
/// values.
bool has_a_snapshots_shape(std::string_view text) {
  constexpr std::size_t kMostMembers = 100;
  constexpr std::size_t kLeastBytesPerValue = 8;
  std::vector<std::size_t> members;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size(); at = text[at] == '"' ? skip_json_string(text, at) : at + 1) {
    if (text[at] == '{' && members.size() <= limits::kNesting) members.push_back(0);
    if (text[at] == '}' && !members.empty()) members.pop_back();
    if (text[at] == ':' && !members.empty() && ++members.back() > kMostMembers) return false;
    if (text[at] == ',') ++values;
  }
  return values <= kMostMembers + (text.size() / kLeastBytesPerValue);
}

template <class State>
Result<State> parse_state(std::string_view text, State (*read)(const Json&)) {
  const auto refuse = [](std::string cause, std::string remedy = {}) {
    return fail(Errc::BadInput, {}, std::move(cause), std::move(remedy));
  };
  if (text.find('\0') != std::string_view::npos)
    return refuse("it contains NUL bytes, as a file in UTF-16 does", "save it as UTF-8");
  if (!has_a_snapshots_shape(text)) return refuse("it is not a snapshot");
  const Json json = TRY(parse_json(text));
  const Json& format = json_at(json, kFormatKey);
  if (!format.is_number_unsigned()) return refuse("it is not a snapshot");
  if (format != kSnapshotFormat) {
    return refuse(
        fmt::format("it uses format {}, and this build reads format {}", dump_json(format), kSnapshotFormat),
        "use the release that took it");
  }
  constexpr bool kWantsCluster = std::is_same_v<State, ClusterState>;
  if (json.contains("nodes") && !kWantsCluster)
    return refuse("it is of a whole cluster", "give it to hosthook cluster diff, or hosthook cluster learn");
  if (json.contains("items") && kWantsCluster)
    return refuse("it is of one node", "give it to hosthook diff, or hosthook learn");
  try {
    return read(json);
  } catch (const Json::exception&) {
    return refuse("it is damaged: a field is missing, or has the wrong type");
  } catch (const Damaged&) {
    return refuse("it is damaged: a path, a kind or a list is not as a snapshot has it");
  }
}

template <class State>
Result<State> load_state(const std::string& file, Result<State> (*parse)(std::string_view)) {
  auto state = local::read(file, limits::kSnapshotBytes).and_then(parse);
  if (state) return state;
  const Error& error = state.error();
  const bool has_own_remedy = error.what.empty() && !error.remedy.empty();
  return fail(
      Errc::BadInput, "cannot use the snapshot " + file, error.cause,
      has_own_remedy ? error.remedy : "give a file that the snapshot command printed, whole and unedited");
}

}  // namespace

Result<std::string> serialize(const NodeState& state) {
  return within_limit(text_of({{kFormatKey, kSnapshotFormat}}, state),
                      too_large("give fewer or smaller --path directories"));
}

Failure too_many_nodes() { return too_large("choose fewer nodes with --selector or --node"); }

Result<std::string> serialize(const ClusterState& state) {
  Json head{{kFormatKey, kSnapshotFormat},
            {"taken", state.taken},
            {"everyNode", state.is_of_every_node},
            {"unknown", Json::array()}};
  for (const auto& [node, reason] : state.unknown)
    head["unknown"].push_back({{"node", node}, {"reason", reason}});
  if (state.daemon_sets) {
    head["daemonSets"] = Json::array();
    for (const auto& [name, paths] : *state.daemon_sets)
      head["daemonSets"].push_back({{"name", name}, {"paths", texts_of(paths)}});
  }
  std::vector<std::string> nodes;
  for (const auto& [name, node] : state.nodes) nodes.push_back(text_of({{"node", name}}, node));
  return within_limit(with_list(head, "nodes", nodes), too_many_nodes());
}

Result<NodeState> parse_node_state(std::string_view text) { return parse_state(text, read_node); }

Result<ClusterState> parse_cluster_state(std::string_view text) { return parse_state(text, read_cluster); }

Result<NodeState> load_node_state(const std::string& file) { return load_state(file, parse_node_state); }

Result<ClusterState> load_cluster_state(const std::string& file) {
  return load_state(file, parse_cluster_state);
}

}  // namespace hosthook::compare
