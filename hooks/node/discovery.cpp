#include "node/discovery.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cri/runtime.hpp"
#include "host/socket.hpp"
#include "node/kubelet_config.hpp"
#include "node/layouts.hpp"
#include "node/processes.hpp"

namespace hosthook {
namespace {

constexpr const char* kContainerdSocket = "/run/containerd/containerd.sock";
constexpr const char* kCrioSocket = "/run/crio/crio.sock";

/// Every command asks the runtime, and the files will do if it does not answer.
constexpr Duration kPatience = std::chrono::seconds{1};

std::vector<Process> node_services(const Root& root) {
  std::vector<Process> processes = running_processes(root).value_or(std::vector<Process>{});
  std::erase_if(processes,
                [&](const Process& each) { return !is_node_service(each) || is_in_a_container(root, each); });
  return processes;
}

class Discovery {
 public:
  explicit Discovery(const Root& root)
      : root_{&root},
        reader_{root},
        processes_{node_services(root)},
        layouts_(layouts_on_node(reader_, processes_)) {}

  Discovered run(const std::string& runtime, const std::string& socket) {
    choose_layout(socket);
    if (!socket.empty()) kubelet_.endpoint = {.value = socket, .source = "--cri-socket"};
    RuntimeConfig config = choose_runtime(runtime);
    const std::string by_default = source_of_defaults(config);
    found_.socket = first_of({kubelet_.endpoint,
                              config.socket,
                              {.value = string_at(*layout_, "socket"), .source = layout_source()},
                              {.value = found_.runtime == RuntimeKind::CriO ? kCrioSocket : kContainerdSocket,
                               .source = by_default}});
    if (found_.runtime != RuntimeKind::CriO) ask_containerd(config);
    choose_directories(config, by_default);
    found_.default_network = config.default_network;
    found_.configs_loaded = config.configs_loaded;
    found_.needs_containerd_2 = config.needs_containerd_2;
    found_.addresses = kubelet_.addresses;
    found_.stop_kubelet = string_at(*layout_, "stopKubelet");
    describe_services(config);
    found_.unreadable = std::move(reader_.unreadable);
    return std::move(found_);
  }

 private:
  /// A runtime whose config is silent, or that runs with none, uses the upstream defaults.
  [[nodiscard]] std::string source_of_defaults(const RuntimeConfig& config) const {
    if (!config.file.empty()) return "the default, as " + config.file + " does not say";
    if (found_.runtime == RuntimeKind::Unknown || !(exists(kCrioSocket) || exists(kContainerdSocket)))
      return {};
    return found_.runtime == RuntimeKind::CriO ? "cri-o's default" : "containerd's default";
  }

  /// What it uses now wins over its files, which may have changed since it started, or may not be its own.
  void ask_containerd(RuntimeConfig& config) {
    const auto runtime = cri::Runtime::connect(*root_, found_.socket.value, kPatience).value_or(std::nullopt);
    if (!runtime || runtime->kind() != RuntimeKind::Containerd) return;
    const auto said = runtime->cni_settings(kPatience).value_or(std::nullopt);
    if (!said) return;
    constexpr const char* kSource = "containerd itself";
    found_.runtime = RuntimeKind::Containerd;
    config.bin_dirs = {.value = said->bin_dirs, .source = kSource};
    config.net_dir = {.value = said->net_dir, .source = kSource};
    config.configs_loaded = said->configs_loaded;
    config.internal_loopback = said->internal_loopback;
  }

  void choose_directories(const RuntimeConfig& config, const std::string& by_default) {
    for (const std::string& dir : config.bin_dirs.value) found_.bin_dirs.value.push_back(expand(dir));
    found_.bin_dirs.source = config.bin_dirs.source;
    if (found_.bin_dirs.value.empty() && config.file.empty()) {
      for (const Json& dir : json_at(*layout_, "binDirs")) {
        if (exists(dir.get<std::string>()))
          found_.bin_dirs.value.push_back(path_of_address(dir.get<std::string>()));
      }
      found_.bin_dirs.source = layout_source();
    }
    if (found_.bin_dirs.value.empty())
      found_.bin_dirs = {.value = {HostPath::literal(kDefaultBinDir)}, .source = by_default};
    found_.net_dir = first_of({config.net_dir,
                               config.file.empty() ? from_layout("netDir") : Sourced<std::string>{},
                               {.value = kDefaultNetDir, .source = by_default}});
    for (const std::string& dir : config.other_net_dirs) found_.other_net_dirs.push_back(expand(dir));
    if (!config.config_template.value.empty()) found_.config_template = expand(config.config_template.value);
    found_.kubelet_dir =
        first_of({kubelet_.root_dir, from_layout("kubeletDir"), {.value = kDefaultKubeletDir}});
    if (found_.kubelet_dir.value.str().find('$') != std::string::npos) {
      reader_.unreadable.emplace_back(path_of_address(found_.kubelet_dir.source),
                                      "its --root-dir is a variable that is set elsewhere");
    }
  }

  void describe_services(const RuntimeConfig& config) {
    Services& services = found_.services;
    services.faults = faults_of(config);
    services.runs_loopback_plugin = found_.runtime == RuntimeKind::Containerd && !config.internal_loopback;
    const Roles roles = running_roles(*layout_, *root_, processes_);
    services.distribution_runs = roles.kubelet;
    // With that agent turned off, the distribution leaves the runtime's net dir at the default.
    if (found_.net_dir.value.str() == string_at(*layout_, "netDir")) services.built_in_agent = roles.agent_of;
  }

  /// A program that is named without a path is on the runtime's PATH, which we do not know.
  [[nodiscard]] std::vector<RuntimeConfigFault> faults_of(const RuntimeConfig& config) const {
    std::vector<RuntimeConfigFault> faults;
    for (const auto& [import, file] : config.missing_imports) {
      if (import.starts_with("/run/")) continue;  // Whatever starts the runtime writes it, as k0s does.
      faults.push_back({.file = path_of_address(file),
                        .evidence = fmt::format("it imports {}, which is missing", import),
                        .only_at_start = true});
    }
    const bool containerd = found_.runtime == RuntimeKind::Containerd;
    const std::string name =
        config.default_class.value.empty() && containerd ? "runc" : config.default_class.value;
    const auto programs = config.class_programs.find(name);
    if (programs == config.class_programs.end()) {
      if (containerd && name != "runc" && reader_.unreadable.empty() && faults.empty()) {
        faults.push_back({.file = path_of_address(config.default_class.source),
                          .evidence = fmt::format("its default runtime is {}, which no config defines", name),
                          .only_at_start = true});
      }
      return faults;
    }
    for (const auto& [key, program] : programs->second) {
      if (!program.value.starts_with('/') || root_->kind_of(expand(program.value)) != std::nullopt) continue;
      faults.push_back({.file = path_of_address(program.source),
                        .evidence = fmt::format("its default runtime, {}, runs {}, which is missing", name,
                                                program.value)});
    }
    return faults;
  }

  [[nodiscard]] bool exists(const std::string& path) const {
    return root_->kind_of(path_of_address(path)).value_or(std::nullopt).has_value();
  }
  [[nodiscard]] HostPath resolved(const HostPath& path) const {
    return root_->resolve(path).value_or(Resolved{.path = path}).path;
  }
  [[nodiscard]] bool answers(const std::string& socket) const {
    const HostPath path = resolved(path_of_address(socket));
    const auto probe = [&](const std::optional<Dir>& dir) {
      return dir ? probe_socket(*dir, path.name()) : Liveness::NotASocket;
    };
    return root_->open(Place::at(path.parent())).and_then(probe) == Liveness::Live;
  }
  [[nodiscard]] std::string layout_source() const { return "the layout of " + string_at(*layout_, "name"); }

  [[nodiscard]] Sourced<std::string> from_layout(const char* key) const {
    const std::string path = string_at(*layout_, key);
    return {.value = !path.empty() && exists(path) ? path : "", .source = layout_source()};
  }

  [[nodiscard]] HostPath expand(std::string text) const {
    for (const auto& [name, value] : json_at(*layout_, "variables").items()) {
      for (const std::string& form : {"${" + name + '}', '$' + name})
        boost::replace_all(text, form, value.get<std::string>());
    }
    return path_of_address(text);
  }

  [[nodiscard]] Sourced<HostPath> first_of(const std::vector<Sourced<std::string>>& candidates) const {
    const auto first = std::ranges::find_if(candidates, [](const auto& each) { return !each.value.empty(); });
    return {.value = expand(first->value), .source = first->source};
  }

  /// A distribution's leftovers do not count on a node whose kubelet talks to another runtime.
  void choose_layout(const std::string& socket) {
    layout_ = &layouts_.back();
    kubelet_ = read_kubelet_config(reader_, *layout_, processes_);
    const std::string endpoint = socket.empty() ? kubelet_.endpoint.value : socket;
    for (const Json& layout : layouts_) {
      const std::string own = string_at(layout, "socket");
      if (&layout == &layouts_.back() || !exists(string_at(layout, "marker"))) continue;
      const bool rival = endpoint.empty() ? answers(kContainerdSocket) || answers(kCrioSocket)
                                          : path_of_address(endpoint) != path_of_address(own);
      if (!own.empty() && rival && !answers(own)) continue;
      layout_ = &layout;
      kubelet_ = read_kubelet_config(reader_, layout, processes_);
      return check_for_twin(own);
    }
  }

  /// Where two distributions share a socket, nothing tells which of them is the leftover.
  void check_for_twin(const std::string& socket) {
    for (const Json& twin : layouts_) {
      const std::string config = string_at(twin, "/containerd/0");
      if (&twin == layout_ || socket.empty() || string_at(twin, "socket") != socket || !exists(config))
        continue;
      reader_.unreadable.emplace_back(
          path_of_address(config),
          "both " + string_at(*layout_, "name") + " and " + string_at(twin, "name") + " have files here");
    }
  }

  /// The config that a running containerd was given. Docker may run one too, which is not the kubelet's.
  std::optional<RuntimeConfig> read_running_containerd() {
    const std::string wanted =
        kubelet_.endpoint.value.empty() ? string_at(*layout_, "socket") : kubelet_.endpoint.value;
    for (const Process& process : processes_) {
      const std::string file = process.value_of({"--config", "-c"});
      if (process.program() != "containerd" || !file.starts_with('/')) continue;
      ConfigReader reader{*root_};
      RuntimeConfig config = reader.containerd(path_of_address(file));
      for (const std::string& address : process.values_of({"--address", "-a"}))
        config.socket = {.value = address, .source = process.source()};
      const HostPath socket = expand(config.socket.value.empty() ? kContainerdSocket : config.socket.value);
      const bool is_another = !wanted.empty() && resolved(socket) != resolved(expand(wanted));
      if (is_another || !config.serves_cri || (config.file.empty() && reader.unreadable.empty())) continue;
      std::ranges::move(reader.unreadable, std::back_inserter(reader_.unreadable));
      return config;
    }
    return std::nullopt;
  }

  RuntimeConfig read_containerd() {
    if (auto config = read_running_containerd()) return *std::move(config);
    for (const Json& file : json_at(*layout_, "containerd")) {
      RuntimeConfig config = reader_.containerd(path_of_address(file.get<std::string>()));
      if (!config.file.empty()) return config;
    }
    return {};
  }

  /// An idle containerd is common beside CRI-O, and the reverse is not, so CRI-O's signs count first.
  RuntimeConfig choose_runtime(const std::string& said) {
    const auto mentions = [](const std::string& text, const char* word) {
      return text.find(word) != std::string::npos;
    };
    const std::string hint = said.empty() ? kubelet_.endpoint.value : said;
    const bool distribution = layout_ != &layouts_.back();
    const auto crio = std::ranges::find(processes_, "crio", &Process::program);
    const bool crio_signs = crio != processes_.end() || exists(kCrioSocket) ||
                            (!exists(kContainerdSocket) && exists("/etc/crio"));
    if (mentions(hint, "crio") || mentions(hint, "cri-o") || (hint.empty() && !distribution && crio_signs)) {
      found_.runtime = RuntimeKind::CriO;
      return reader_.crio(crio != processes_.end() ? &*crio : nullptr);
    }
    RuntimeConfig config = read_containerd();
    const bool its_socket =
        !config.socket.value.empty() && path_of_address(config.socket.value) == path_of_address(hint);
    const bool signs = distribution || exists(kContainerdSocket) || !config.file.empty();
    if (hint.empty() ? !signs : !mentions(hint, "containerd") && !its_socket) return {};
    found_.runtime = RuntimeKind::Containerd;
    return config;
  }

  const Root* root_;
  ConfigReader reader_;
  std::vector<Process> processes_;
  std::vector<Json> layouts_;
  const Json* layout_ = nullptr;
  KubeletConfig kubelet_;
  Discovered found_;
};

}  // namespace

Discovered discover(const Root& root, const std::string& runtime, const std::string& socket) {
  return Discovery{root}.run(runtime, socket);
}

}  // namespace hosthook
