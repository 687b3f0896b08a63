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

bool is_program_of(const Json& layout, const Process& process) {
  const Json& programs = json_at(layout, "programs");
  return std::ranges::any_of(programs, [&](const Json& name) { return name == process.program(); });
}

/// The flag wins over the config files, and a later file over an earlier one. Empty if nothing moves it.
std::string given_data_dir(const Json& layout, ConfigReader& reader, const std::vector<Process>& processes) {
  auto configs = layout.value("configs", std::vector<std::string>{});
  for (const Process& process : processes) {
    if (!is_program_of(layout, process)) continue;
    if (std::string dir = process.value_of({"--data-dir", "-d"}); !dir.empty()) return dir;
    if (const std::string file = process.value_of({"--config", "-c"}); !file.empty())
      configs = {file, file + ".d/*.yaml"};
  }
  std::string dir;
  for (const std::string& pattern : configs) {
    for (const auto& [file, text] : reader.read(path_of_address(pattern))) {
      if (text.find("data-dir") == std::string::npos) continue;  // Its other keys are not ours to judge.
      const auto parsed = parse_yaml(text, limits::kConfigBytes);
      if (!parsed) reader.unreadable.emplace_back(file, parsed.error().cause);
      if (const Yaml* value = parsed ? parsed->find("data-dir") : nullptr) dir = value->text;
    }
  }
  return dir;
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
    const std::string dir = given_data_dir(layout, reader, processes);
    if (!dir.empty()) move_paths(layout, path_of_address(string_at(layout, "dataDir")), path_of_address(dir));
  }
  return layouts;
}

bool is_running(const Json& layout, const std::vector<Process>& processes) {
  return std::ranges::any_of(processes, [&](const Process& each) { return is_program_of(layout, each); });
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
