#include "cni/config.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "cni/plugins.hpp"

namespace hosthook::cni {
namespace {

/// Runtimes decode this key whatever its case.
std::string type_of(const Json& entry) {
  for (const char* key : {"type", "Type", "TYPE"}) {
    if (std::string type = string_at(entry, key); !type.empty()) return type;
  }
  return {};
}

void add_bridge(Needs& needs, const Json& entry) {
  const std::string name = string_at(entry, "bridge");
  needs.bridges.insert(name.empty() ? "cni0" : name);
}

void add_plugin(Needs& needs, const std::string& type, const Json& entry) {
  if (!is_file_name(type)) return;
  needs.plugins.insert(type);
  if (type == "bridge") add_bridge(needs, entry);
  if (const auto& reads = plugin_facts().reads_unless_named; reads.contains(type)) {
    for (const auto& [where, path] : reads.at(type)) {
      if (string_at(entry, where).empty()) needs.paths.insert(HostPath::literal(path));
    }
  }
  const auto& table = plugin_facts().calls_unless_named;
  const auto unnamed = table.find(type);
  if (unnamed == table.end()) return;
  for (const auto& [where, plugin] : unnamed->second) {
    if (!string_at(entry, where).empty()) continue;
    needs.plugins.insert(plugin);
    if (plugin == "bridge") add_bridge(needs, json_at(entry, where.substr(0, where.rfind('/'))));
  }
}

void add_text(Needs& needs, const std::string& key, const std::string& text) {
  if (key == "kubeconfig" && !text.empty()) needs.kubeconfigs.insert(text);
  if (key == "clusterNetwork") needs.wraps = true;
  // The daemon has the net dir mounted at a path of its own, whatever the host calls it.
  const bool in_net_dir = !text.starts_with('/') || HostPath{}.follow(text).parent().name() == "net.d";
  if (in_net_dir && (key == "clusterNetwork" || key == "defaultNetworks"))
    needs.delegated.insert(text.substr(text.rfind('/') + 1));
  if (!text.starts_with('/')) return;
  const HostPath path = HostPath{}.follow(text);
  needs.paths.insert(path);
  if (key == "binDir") needs.bin_dirs.insert(path);
}

/// Follows only the keys under which a `type` is by convention a binary.
void collect_certain(std::set<std::string>& plugins, const Json& value) {
  if (value.is_array()) {
    for (const Json& item : value) collect_certain(plugins, item);
  }
  if (!value.is_object()) return;
  Needs own;
  add_plugin(own, type_of(value), value);
  plugins.merge(own.plugins);
  if (plugin_facts().resolves_nested_types_itself.contains(type_of(value))) return;
  for (const char* key : {"plugins", "ipam", "delegate", "delegates"})
    collect_certain(plugins, json_at(value, key));
}

void add_delegates(Needs& needs, const Json& entry) {
  const auto dir = plugin_facts().default_bin_dirs.find(type_of(entry));
  if (dir == plugin_facts().default_bin_dirs.end() || entry.contains("binDir")) return;
  std::set<std::string> plugins;
  collect_certain(plugins, json_at(entry, "delegates"));
  for (const std::string& plugin : plugins) needs.delegates[plugin] = dir->second;
}

void collect(Needs& needs, const Json& value, const std::string& key, bool plugins) {
  if (value.is_string()) add_text(needs, key, value.get<std::string>());
  if (value.is_array()) {
    for (const Json& item : value) collect(needs, item, key, plugins);
  }
  if (!value.is_object()) return;
  if (plugins) {
    add_plugin(needs, type_of(value), value);
    add_delegates(needs, value);
  }
  needs.wraps = needs.wraps || !json_at(value, "delegates").empty();
  // Consul's entry says which net dir its kubeconfig is in.
  const std::string net_dir = string_at(value, "cni_net_dir");
  for (const auto& [name, member] : value.items()) {
    if (name == "kubeconfig" && net_dir.starts_with('/') && !string_at(value, name).empty()) {
      add_text(needs, name, HostPath{}.follow(net_dir).follow(string_at(value, name)).str());
    } else {
      collect(needs, member, name, plugins && !plugin_facts().not_plugins.contains(name));
    }
  }
}

bool has_field(const Json& value, const std::string& key, const std::string& text) {
  if (!value.is_structured()) return false;
  bool found = value.contains(key) && value[key] == text;
  for (const Json& member : value) found = found || has_field(member, key, text);
  return found;
}

/// Takes each pair of neighbouring strings as a key and its value.
void scavenge(Needs& needs, std::string_view text) {
  std::string key;
  for (std::size_t at = text.find('"'); at != std::string_view::npos;) {
    // Quotes may be unbalanced, so the gaps between strings are tried as strings too.
    const std::size_t end = text.find('"', at + 1);
    const std::string word{text.substr(at + 1, end - at - 1)};
    at = end;
    if (word.find_first_not_of(": \t\r\n") == std::string::npos) continue;
    if (key == "type") add_plugin(needs, word, Json::object());
    add_text(needs, key, word);
    key = word;
  }
}

void collect_cached(Needs& needs, const Json& record) {
  for (const char* key : {"config", "Bytes"}) {
    const auto config = parse_config(from_base64(string_at(record, key)).value_or(""));
    if (config) collect(needs, *config, "", true);
  }
}

/// libcni decodes these keys of every plugin's entry, and refuses the whole file if one has another type.
std::optional<std::string> mistyped_key(const Json& plugin) {
  for (const char* key : {"/cniVersion", "/name", "/ipam/type"}) {
    const Json& value = json_at(plugin, key);
    if (!value.is_null() && !value.is_string()) return fmt::format("its '{}' is not a string", key + 1);
  }
  for (const char* key : {"ipam", "dns", "capabilities"}) {
    const Json& value = json_at(plugin, key);
    if (!value.is_null() && !value.is_object()) return fmt::format("its '{}' is not an object", key);
  }
  for (const Json& value : json_at(plugin, "capabilities")) {
    if (!value.is_null() && !value.is_boolean()) return "one of its 'capabilities' is not true or false";
  }
  return std::nullopt;
}

/// libcni also takes a switch as a string, in any case. Empty if it is neither.
std::optional<bool> switch_in(const Json& config, const char* key) {
  if (!config.contains(key)) return false;
  const Json& value = config[key];
  if (value.is_boolean()) return value.get<bool>();
  if (boost::iequals(string_at(config, key), "true")) return true;
  return boost::iequals(string_at(config, key), "false") ? std::optional{false} : std::nullopt;
}

std::optional<std::string> list_defect(const Json& config) {
  if (!config.contains("name") || !config["name"].is_string()) return "it has no name";
  if (config.contains("cniVersion") && !config["cniVersion"].is_string())
    return "its 'cniVersion' is not a string";
  if (!switch_in(config, "disableCheck")) return "its 'disableCheck' is not true or false";
  // Without this key, the plugins may come from a directory beside the config.
  if (!config.contains("plugins"))
    return config.contains("type") ? std::optional{"it has no 'plugins' list"} : std::nullopt;
  const Json& plugins = config["plugins"];
  if (!plugins.is_array() || plugins.empty()) return "its 'plugins' lists nothing";
  for (const Json& plugin : plugins) {
    if (!is_file_name(type_of(plugin))) return "one of its plugins has no type, or a path for one";
    if (const auto why = mistyped_key(plugin))
      return fmt::format("it calls {}, but {}", type_of(plugin), *why);
  }
  return std::nullopt;
}

/// Up to three numbers with dots between them. An empty one counts as 0.1.0.
bool is_cni_version(const Json& value) {
  if (!value.is_string()) return false;
  const std::string text = value.get<std::string>();
  const bool gap = ('.' + text + '.').find("..") != std::string::npos;
  return text.empty() || (!gap && text.find_first_not_of("0123456789.") == std::string::npos &&
                          std::ranges::count(text, '.') < 3);
}

}  // namespace

Result<Json> parse_config(std::string_view text) {
  auto config = parse_json(text);
  if (config || is_utf8(text)) return config;
  return parse_json(Json::parse(dump_json(text)).get<std::string>());
}

bool is_list_name(std::string_view name) { return name.ends_with(".conflist"); }

bool is_config_name(std::string_view name) {
  return is_list_name(name) || name.ends_with(".conf") || name.ends_with(".json");
}

std::string name_of_the_other_form(const std::string& name) {
  return name.substr(0, name.rfind('.')) + (is_list_name(name) ? ".conf" : ".conflist");
}

bool is_disabled_config_name(std::string_view name) {
  return !is_config_name(name) &&
         (name.find(".conf") != std::string_view::npos || name.find(".json") != std::string_view::npos);
}

std::optional<std::string> beyond_our_limits(std::string_view text) {
  const std::string prefix = "a runtime may load it, but hosthook cannot read it: ";
  if (text.size() > limits::kConfigBytes)
    return prefix + fmt::format("it is larger than {} MiB", limits::kConfigBytes / limits::kMiB);
  const auto config = parse_config(text);
  if (config || !is_well_formed_json(text)) return std::nullopt;
  return prefix + (nests_too_deep(text)
                       ? config.error().cause
                       : "it has a number that is too large, or a \\u escape that is not a whole character");
}

std::optional<std::string> defect(std::string_view name, std::string_view text) {
  if (text.starts_with(kByteOrderMark))
    return "it begins with a byte order mark (BOM), which runtimes reject";
  const auto config = parse_config(text);
  if (!config) return beyond_our_limits(text).value_or(config.error().cause);
  if (!config->is_object()) return "it is not a JSON object";
  if (is_list_name(name)) return list_defect(*config);
  if (is_file_name(type_of(*config))) return mistyped_key(*config);
  return config->contains("plugins") ? "it has a 'plugins' list, which runtimes read only from a .conflist"
                                     : "it has no type, or a path for one";
}

std::optional<std::string> defect_since_1_1(std::string_view name, std::string_view text) {
  const Json config = parse_config(text).value_or(Json{});
  if (!is_list_name(name) || !config.is_object()) return std::nullopt;
  for (const char* key : {"disableGC", "loadOnlyInlinedPlugins"}) {
    if (!switch_in(config, key)) return fmt::format("its '{}' is not true or false", key);
  }
  const Json versions = config.value("cniVersions", Json::array());
  if (!versions.is_array() || !std::ranges::all_of(versions, is_cni_version))
    return R"(its 'cniVersions' is not a list of versions such as "1.1.0")";
  return std::nullopt;
}

std::string parts_dir(std::string_view name, std::string_view text) {
  if (!is_list_name(name)) return {};
  const Json config = parse_config(text).value_or(Json{});
  const std::string network = string_at(config, "name");
  return is_file_name(network) && switch_in(config, "loadOnlyInlinedPlugins") != true ? network : "";
}

std::vector<std::string> types_in(std::string_view name, std::string_view text) {
  const Json config = parse_config(text).value_or(Json{});
  std::vector<std::string> types;
  for (const Json& plugin : is_list_name(name) ? json_at(config, "plugins") : Json::array({config}))
    types.push_back(type_of(plugin));
  return types;
}

Versions versions_in(std::string_view name, std::string_view text) {
  const Json config = parse_config(text).value_or(Json{});
  Versions versions{.offered = {string_at(config, "cniVersion")}};
  for (const Json& version : json_at(config, "cniVersions")) {
    if (version.is_string()) versions.offered.insert(version.get<std::string>());
  }
  for (const Json& plugin : is_list_name(name) ? json_at(config, "plugins") : Json::array({config})) {
    versions.plugins.insert(type_of(plugin));
    if (!plugin_facts().resolves_nested_types_itself.contains(type_of(plugin)))
      versions.plugins.insert(string_at(plugin, "/ipam/type"));
  }
  versions.offered.erase("");
  versions.plugins.erase("");
  return versions;
}

Needs needs_of(std::string_view text) {
  Needs needs;
  if (const auto config = parse_config(text)) {
    needs.network = string_at(*config, "name");
    collect_certain(needs.certain, *config);
    collect(needs, *config, "", true);
  } else {
    scavenge(needs, text);
  }
  return needs;
}

std::set<HostPath> Needs::dirs_for(const std::string& plugin) const {
  std::set<HostPath> dirs = bin_dirs;
  if (const auto dir = delegates.find(plugin); dir != delegates.end()) dirs.insert(dir->second);
  return dirs;
}

bool bears(std::string_view text, const Signature& signature) {
  const std::set<std::string> called = needs_of(text).plugins;
  const Json config = parse_config(text).value_or(Json{});
  const auto calls = [&](const std::string& plugin) { return called.contains(plugin); };
  const auto has = [&](const auto& field) { return has_field(config, field.first, field.second); };
  return (signature.plugins.empty() || std::ranges::any_of(signature.plugins, calls)) &&
         std::ranges::all_of(signature.fields, has);
}

Needs needs_of_cache(std::string_view text) {
  Needs needs;
  const auto cache = parse_json(text);
  if (cache && cache->is_array()) {
    for (const Json& record : *cache) collect_cached(needs, record);
  } else if (cache) {
    collect_cached(needs, *cache);
  }
  return needs;
}

Attachment attachment_of(std::string_view cache) {
  const Json json = parse_json(cache).value_or(Json{});
  std::map<std::string, std::string> arguments;
  for (const Json& pair : json_at(json, "cniArgs")) arguments[string_at(pair, "/0")] = string_at(pair, "/1");
  std::set<std::string> links;
  for (const Json& link : json_at(json, "/result/interfaces")) {
    if (string_at(link, "sandbox").empty()) links.insert(string_at(link, "name"));
  }
  const std::string& in = arguments["K8S_POD_NAMESPACE"];
  return {.sandbox = string_at(json, "containerId"),
          .pod = in.empty() ? "" : in + '/' + arguments["K8S_POD_NAME"],
          .pod_uid = arguments["K8S_POD_UID"],
          .network = string_at(json, "networkName"),
          .netns = string_at(json, "netns"),
          .links = std::move(links)};
}

}  // namespace hosthook::cni
