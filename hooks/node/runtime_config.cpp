// The TOML configs of containerd and CRI-O.

#include "node/runtime_config.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/toml.hpp"
#include "node/processes.hpp"

namespace hosthook {
namespace {

using Value = toml::node_view<const toml::node>;

/// One string, or a list of them.
std::vector<std::string> texts_of(Value value) {
  std::vector<std::string> texts{value.value_or(std::string{})};
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& item : *list) texts.push_back(item.value_or(std::string{}));
  }
  std::erase(texts, "");
  return texts;
}

void take(Sourced<std::vector<std::string>>& into, Value value, const HostPath& file) {
  if (auto texts = texts_of(value); !texts.empty()) into = {.value = std::move(texts), .source = file.str()};
}

void take(Sourced<std::string>& into, Value value, const HostPath& file) {
  if (const auto texts = texts_of(value); !texts.empty())
    into = {.value = texts.front(), .source = file.str()};
}

void take_classes(RuntimeConfig& config, Value runtimes, const HostPath& file) {
  const toml::table* classes = runtimes.as_table();
  if (classes == nullptr) return;
  for (const auto& [name, node] : *classes) {
    const Value settings{node};
    std::ranges::copy(texts_of(settings["cni_conf_dir"]), std::back_inserter(config.other_net_dirs));
    auto& programs = config.class_programs[std::string{name.str()}];
    take(programs["runtime_path"], settings["runtime_path"], file);
    take(programs["BinaryName"], settings["options"]["BinaryName"], file);
  }
}

void take_cri_plugin(RuntimeConfig& config, Value plugin, const HostPath& file) {
  take(config.bin_dirs, plugin["cni"]["bin_dir"], file);
  take(config.bin_dirs, plugin["cni"]["bin_dirs"], file);
  take(config.net_dir, plugin["cni"]["conf_dir"], file);
  take(config.config_template, plugin["cni"]["conf_template"], file);
  if (const auto most = plugin["cni"]["max_conf_num"].value<std::int64_t>())
    config.configs_loaded = *most > 0 ? static_cast<std::size_t>(*most) : SIZE_MAX;
  config.internal_loopback = plugin["cni"]["use_internal_loopback"].value_or(config.internal_loopback);
  take(config.default_class, plugin["containerd"]["default_runtime_name"], file);
  take_classes(config, plugin["containerd"]["runtimes"], file);
}

/// Each version has its own table, and the others' go to `foreign`. A file that names no version is taken at
/// its word.
void take_cri_plugins(RuntimeConfig& own, RuntimeConfig& foreign, const toml::table& table,
                      const HostPath& file) {
  constexpr std::array kTables{"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"};
  const auto version = std::min(table["version"].value_or(std::size_t{0}), kTables.size());
  if (version == kTables.size()) own.needs_containerd_2 = true;
  for (std::size_t of = 1; of <= kTables.size(); ++of) {
    const Value plugin = table["plugins"][kTables.at(of - 1)];
    if (version == 0 || version == of) {
      take_cri_plugin(own, plugin, file);
    } else if (of > 1) {  // No release reads the first version's table in a later one.
      take_cri_plugin(foreign, plugin, file);
    }
  }
}

/// A value that only another version's table has, and that is not the default, counts in some releases only.
template <class T>
void check_agreement(ConfigReader& reader, const Sourced<T>& own, const Sourced<T>& foreign, const T& usual) {
  if (!own.value.empty() || foreign.value.empty() || foreign.value == usual) return;
  reader.unreadable.emplace_back(HostPath::literal(foreign.source),
                                 "it has a CNI directory in another config version's table, which only some "
                                 "releases of containerd read");
}

void take_crio_flags(RuntimeConfig& config, const Process& crio) {
  if (auto dirs = crio.values_of({"--cni-plugin-dir"}); !dirs.empty())
    config.bin_dirs = {.value = std::move(dirs), .source = crio.source()};
  for (const std::string& dir : crio.values_of({"--cni-config-dir"}))
    config.net_dir = {.value = dir, .source = crio.source()};
  for (const std::string& socket : crio.values_of({"--listen"}))
    config.socket = {.value = socket, .source = crio.source()};
  for (const std::string& network : crio.values_of({"--cni-default-network"}))
    config.default_network = network;
}

toml::table parse(ConfigReader& reader, const HostPath& file, const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    reader.unreadable.emplace_back(file, fmt::format("line {} is not valid TOML", error.source().begin.line));
    return {};
  }
}

}  // namespace

std::vector<std::pair<HostPath, std::string>> ConfigReader::read(const HostPath& pattern) {
  std::vector<HostPath> paths(1);
  for (const std::string& part : pattern.names_below({})) {
    for (const HostPath& dir : std::exchange(paths, {})) {
      const auto names = part.find('*') == std::string::npos ? std::vector{part} : root_->list(dir);
      if (!names) unreadable.emplace_back(dir, names.error().cause);
      for (const std::string& name : names.value_or(std::vector<std::string>{})) {
        if (name_matches(part, name)) paths.push_back(dir / name);
      }
    }
  }
  std::vector<std::pair<HostPath, std::string>> files;
  for (const HostPath& file : paths) {
    const auto text = root_->read(file, limits::kConfigBytes);
    if (!text) {
      unreadable.emplace_back(file, text.error().cause);
    } else if (const auto& bytes = *text) {
      files.emplace_back(file, *bytes);
    }
  }
  return files;
}

RuntimeConfig ConfigReader::containerd(const HostPath& file) {
  RuntimeConfig config;
  RuntimeConfig foreign;
  std::set<HostPath> seen;
  // An import overrides the file that names it.
  for (std::deque pending{file}; !pending.empty(); pending.pop_front()) {
    for (const auto& [path, text] : read(pending.front())) {
      if (!seen.insert(path).second) continue;
      if (config.file.empty()) config.file = path.str();
      const toml::table table = parse(*this, path, text);
      take_cri_plugins(config, foreign, table, path);
      take(config.socket, table["grpc"]["address"], path);
      take(config.socket, table["plugins"]["io.containerd.server.v1.grpc"]["address"],
           path);  // From version 4.
      for (const std::string& plugin : texts_of(table["disabled_plugins"]))
        config.serves_cri = config.serves_cri && plugin != "cri" && plugin != "io.containerd.grpc.v1.cri";
      for (const std::string& import : texts_of(table["imports"])) {
        const HostPath& named = pending.emplace_back(path.parent().follow(import));
        if (import.find('*') == std::string::npos && root_->kind_of(named) == std::nullopt)
          config.missing_imports.push_back({.value = named.str(), .source = path.str()});
      }
    }
  }
  check_agreement(*this, config.bin_dirs, foreign.bin_dirs, std::vector<std::string>{kDefaultBinDir});
  check_agreement(*this, config.net_dir, foreign.net_dir, std::string{kDefaultNetDir});
  return config;
}

RuntimeConfig ConfigReader::crio(const Process* running) {
  const auto path_in = [&](const std::set<std::string>& flags, const char* usual) {
    const std::string given = running != nullptr ? running->value_of(flags) : "";
    return HostPath{}.follow(given.empty() ? usual : given);
  };
  const HostPath drop_ins = path_in({"--config-dir", "-d"}, "/etc/crio/crio.conf.d");
  RuntimeConfig config;
  Sourced<std::string> last_dir;  // The older key, which adds to the list.
  for (const HostPath& pattern :
       {path_in({"--config", "-c"}, "/etc/crio/crio.conf"), drop_ins / "*", drop_ins / "*" / "*"}) {
    for (const auto& [path, text] : read(pattern)) {
      if (config.file.empty()) config.file = path.str();
      const toml::table table = parse(*this, path, text);
      const Value network = table["crio"]["network"];
      take(config.bin_dirs, network["plugin_dirs"], path);
      take(last_dir, network["plugin_dir"], path);
      take(config.net_dir, network["network_dir"], path);
      take(config.socket, table["crio"]["api"]["listen"], path);
      config.default_network = network["cni_default_network"].value_or(config.default_network);
      take(config.default_class, table["crio"]["runtime"]["default_runtime"], path);
      take_classes(config, table["crio"]["runtime"]["runtimes"], path);
    }
  }
  if (!last_dir.value.empty()) {
    if (config.bin_dirs.value.empty())
      config.bin_dirs = {.value = {kDefaultBinDir}, .source = last_dir.source};
    config.bin_dirs.value.push_back(last_dir.value);
  }
  if (running != nullptr) take_crio_flags(config, *running);
  return config;
}

}  // namespace hosthook
