#include "node/layouts.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"
#include "node/processes.hpp"

namespace hosthook {
namespace {

const Json& knowledge() {
  static const Json data = Json::parse(
#include "layouts.json.inc"
  );
  return data;
}

/// The same program is also the distribution's `kubectl` and `ctr`, whose flags mean other things.
bool is_program_of(const Json& layout, const Process& process) {
  const std::string with_role = process.words.size() > 1 ? process.program() + ' ' + process.words[1] : "";
  return std::ranges::any_of(json_at(layout, "programs"), [&](const Json& name) {
    return name == process.program() || name == with_role;
  });
}

/// One of k3s's or RKE2's settings. The flag wins over the config files, and a later file over an earlier
/// one. Empty if nothing sets it.
std::string given_setting(const Json& layout, ConfigReader& reader, const std::vector<Process>& processes,
                          const std::string& key) {
  auto configs = layout.value("configs", std::vector<std::string>{});
  std::set<std::string> flags{"--" + key};
  if (key == "data-dir") flags.insert("-d");
  for (const Process& process : processes) {
    if (!is_program_of(layout, process)) continue;
    if (key == "disable-agent" && std::ranges::count(process.words, "--disable-agent") != 0) return "true";
    if (std::string value = process.value_of(flags); !value.empty()) return value;
    if (const std::string file = process.value_of({"--config", "-c"}); !file.empty())
      configs = {file, file + ".d/*.yaml"};
  }
  std::string found;
  for (const std::string& pattern : configs) {
    for (const auto& [file, text] : reader.read(path_of_address(pattern))) {
      if (text.find(key) == std::string::npos) continue;  // Its other keys are not ours to judge.
      const auto parsed = parse_yaml(text, limits::kConfigBytes);
      if (!parsed) reader.unreadable.emplace_back(file, parsed.error().cause);
      if (const Yaml* value = parsed ? parsed->find(key) : nullptr) found = value->text;
    }
  }
  return found;
}

void move_paths(Json& value, const HostPath& from, const HostPath& to) {
  if (value.is_structured()) {
    for (Json& member : value) move_paths(member, from, to);
  } else if (const auto path = HostPath::parse(value.get<std::string>())) {
    value = path->moved(from, to).str();
  }
}

}  // namespace

HostPath path_of_address(std::string_view text) {
  constexpr std::string_view kScheme = "unix://";
  return HostPath{}.follow(text.starts_with(kScheme) ? text.substr(kScheme.size()) : text);
}

std::vector<Json> layouts_on_node(ConfigReader& reader, const std::vector<Process>& processes) {
  std::vector<Json> layouts = knowledge().at("layouts");
  for (Json& layout : layouts) {
    if (!layout.contains("dataDir")) continue;
    const std::string dir = given_setting(layout, reader, processes, "data-dir");
    if (!dir.empty()) move_paths(layout, path_of_address(string_at(layout, "dataDir")), path_of_address(dir));
  }
  return layouts;
}

Roles running_roles(const Json& layout, const Root& root, const std::vector<Process>& processes) {
  ConfigReader reader{root};  // What it cannot read has no bearing on the directories.
  if (std::ranges::none_of(processes, [&](const Process& each) { return is_program_of(layout, each); }) ||
      given_setting(layout, reader, processes, "disable-agent") == "true")
    return {};
  const bool without_flannel = given_setting(layout, reader, processes, "flannel-backend") == "none";
  return {.kubelet = true, .agent_of = without_flannel ? "" : string_at(layout, "runsAgentOf")};
}

bool is_node_service(const Process& process) {
  const std::string program = process.program();
  return program == "kubelet" || program == "containerd" || program == "crio" ||
         std::ranges::any_of(knowledge().at("layouts"),
                             [&](const Json& layout) { return is_program_of(layout, process); });
}

std::vector<HostPath> known_runtime_sockets() {
  std::vector<HostPath> sockets;
  for (const Json& socket : knowledge().at("runtimeSockets"))
    sockets.push_back(path_of_address(socket.get<std::string>()));
  for (const Json& layout : knowledge().at("layouts")) {
    if (layout.contains("socket")) sockets.push_back(path_of_address(string_at(layout, "socket")));
  }
  return sockets;
}

}  // namespace hosthook
