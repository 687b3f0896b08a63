#include "node/discovery.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"
#include "host/socket.hpp"
#include "node/node.hpp"

namespace hosthook {
namespace {

constexpr const char* kContainerdSocket = "/run/containerd/containerd.sock";
constexpr const char* kCrioSocket = "/run/crio/crio.sock";

const Json& knowledge() {
  static const Json data = Json::parse(
#include "layouts.json.inc"
  );
  return data;
}

const Json& layouts() { return knowledge().at("layouts"); }

HostPath path_of(std::string_view text) {
  constexpr std::string_view kScheme = "unix://";
  return HostPath{}.follow(text.starts_with(kScheme) ? text.substr(kScheme.size()) : text);
}

/// The flags in a unit file, an environment file or a list of arguments, however they are quoted.
std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace_if(line, [](char c) { return c == '"' || c == '\'' || c == '=' || c == '\\'; }, ' ');
    std::istringstream stream{line};
    for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
  }
  return words;
}

/// The value of `${NAME}`, if the same file sets it; any other word as it is.
std::string resolved(const std::vector<std::string>& words, const std::string& word) {
  const auto name = std::ranges::find_if(
      words, [&](const std::string& each) { return word == "${" + each + '}' || word == '$' + each; });
  return name == words.end() || std::next(name) == words.end() ? word : *std::next(name);
}

struct Kubelet {
  Sourced<std::string> root_dir;
  Sourced<std::string> endpoint;
  std::vector<std::string> addresses;
};

class Discovery {
 public:
  explicit Discovery(const Root& root) : root_{&root}, reader_{root} {}

  Discovered run(const std::string& runtime, const std::string& socket) {
    choose_layout(socket);
    if (!socket.empty()) kubelet_.endpoint = {.value = socket, .source = "--cri-socket"};
    const RuntimeConfig config = choose_runtime(runtime);
    found_.default_network = config.default_network;
    found_.configs_loaded = config.configs_loaded;
    found_.needs_containerd_2 = config.needs_containerd_2;
    found_.addresses = kubelet_.addresses;
    found_.stop_kubelet = string_at(*layout_, "stopKubelet");
    // A runtime whose config is silent, or that runs with none, uses the upstream defaults.
    const bool running = exists(kCrioSocket) || exists(kContainerdSocket);
    const bool crio = found_.runtime == RuntimeKind::CriO;
    std::string by_default;
    if (running && found_.runtime != RuntimeKind::Unknown)
      by_default = crio ? "cri-o's default" : "containerd's default";
    if (!config.file.empty()) by_default = "the default, as " + config.file + " does not say";

    for (const std::string& dir : config.bin_dirs.value) found_.bin_dirs.value.push_back(expand(dir));
    found_.bin_dirs.source = config.bin_dirs.source;
    if (found_.bin_dirs.value.empty() && config.file.empty()) {
      for (const Json& dir : json_at(*layout_, "binDirs")) {
        if (exists(dir.get<std::string>())) found_.bin_dirs.value.push_back(path_of(dir.get<std::string>()));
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
    found_.socket = first_of({kubelet_.endpoint,
                              config.socket,
                              {.value = string_at(*layout_, "socket"), .source = layout_source()},
                              {.value = crio ? kCrioSocket : kContainerdSocket, .source = by_default}});
    if (found_.kubelet_dir.value.str().find('$') != std::string::npos) {
      reader_.unreadable.emplace_back(path_of(found_.kubelet_dir.source),
                                      "its --root-dir is a variable that is set elsewhere");
    }
    found_.unreadable = std::move(reader_.unreadable);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool exists(const std::string& path) const {
    return root_->kind_of(path_of(path)).value_or(std::nullopt).has_value();
  }
  [[nodiscard]] bool answers(const std::string& socket) const {
    const HostPath path = root_->resolve(path_of(socket)).value_or(Resolved{.path = path_of(socket)}).path;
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
    return path_of(text);
  }

  [[nodiscard]] Sourced<HostPath> first_of(const std::vector<Sourced<std::string>>& candidates) const {
    const auto first = std::ranges::find_if(candidates, [](const auto& each) { return !each.value.empty(); });
    return {.value = expand(first->value), .source = first->source};
  }

  /// Flags win over config files, and a later file over an earlier one.
  Kubelet read_kubelet(const Json& layout) {
    Kubelet kubelet;
    auto configs = layout.value("kubeletConfigs", std::vector<std::string>{});
    std::map<std::string, std::string> last;  // The word after each flag.
    for (const Json& pattern : json_at(layout, "kubeletFlags")) {
      for (const auto& [file, text] : reader_.read(path_of(pattern.get<std::string>()))) {
        const std::vector<std::string> words = words_of(text);
        for (std::size_t at = 1; at < words.size(); ++at) {
          if (words[at - 1] == "--root-dir")
            kubelet.root_dir = {.value = resolved(words, words[at]), .source = file.str()};
          if (words[at - 1] == "--container-runtime-endpoint")
            kubelet.endpoint = {.value = words[at], .source = file.str()};
          if (words[at - 1] == "--node-ip")
            boost::split(kubelet.addresses, words[at], [](char c) { return c == ','; });
          if (words[at - 1] == "--config") configs.push_back(words[at]);
          last[words[at - 1]] = words[at];
        }
      }
    }
    if (last.contains("--config-dir")) configs.push_back(last["--config-dir"] + "/*.conf");
    if (kubelet.endpoint.value.empty()) kubelet.endpoint = read_endpoint(configs);
    return kubelet;
  }

  Sourced<std::string> read_endpoint(const std::vector<std::string>& configs) {
    Sourced<std::string> endpoint;
    for (const std::string& config : configs) {
      for (const auto& [file, text] : reader_.read(path_of(config))) {
        const auto parsed = parse_yaml(text, limits::kConfigBytes);
        if (!parsed) reader_.unreadable.emplace_back(file, parsed.error().cause);
        const Yaml* value = parsed ? parsed->find("containerRuntimeEndpoint") : nullptr;
        if (value != nullptr && !value->text.empty()) endpoint = {.value = value->text, .source = file.str()};
      }
    }
    return endpoint;
  }

  /// A distribution's leftovers do not count on a node whose kubelet talks to another runtime.
  void choose_layout(const std::string& socket) {
    layout_ = &layouts().back();
    kubelet_ = read_kubelet(*layout_);
    const std::string endpoint = socket.empty() ? kubelet_.endpoint.value : socket;
    for (const Json& layout : layouts()) {
      const std::string own = string_at(layout, "socket");
      if (&layout == &layouts().back() || !exists(string_at(layout, "marker"))) continue;
      const bool rival = endpoint.empty() ? answers(kContainerdSocket) || answers(kCrioSocket)
                                          : path_of(endpoint) != path_of(own);
      if (!own.empty() && rival && !answers(own)) continue;
      layout_ = &layout;
      kubelet_ = read_kubelet(layout);
      return check_for_twin(own);
    }
  }

  /// Where two distributions share a socket, nothing tells which of them is the leftover.
  void check_for_twin(const std::string& socket) {
    for (const Json& twin : layouts()) {
      const std::string config = string_at(twin, "/containerd/0");
      if (&twin == layout_ || socket.empty() || string_at(twin, "socket") != socket || !exists(config))
        continue;
      reader_.unreadable.emplace_back(path_of(config), "both " + string_at(*layout_, "name") + " and " +
                                                           string_at(twin, "name") + " have files here");
    }
  }

  RuntimeConfig read_containerd() {
    for (const Json& file : json_at(*layout_, "containerd")) {
      RuntimeConfig config = reader_.containerd(path_of(file.get<std::string>()));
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
    const bool distribution = layout_ != &layouts().back();
    const bool crio_signs = exists(kCrioSocket) || (!exists(kContainerdSocket) && exists("/etc/crio"));
    if (mentions(hint, "crio") || mentions(hint, "cri-o") || (hint.empty() && !distribution && crio_signs)) {
      found_.runtime = RuntimeKind::CriO;
      return reader_.crio();
    }
    RuntimeConfig config = read_containerd();
    const bool its_socket = !config.socket.value.empty() && path_of(config.socket.value) == path_of(hint);
    const bool signs = distribution || exists(kContainerdSocket) || !config.file.empty();
    if (hint.empty() ? !signs : !mentions(hint, "containerd") && !its_socket) return {};
    found_.runtime = RuntimeKind::Containerd;
    return config;
  }

  const Root* root_;
  ConfigReader reader_;
  const Json* layout_ = nullptr;
  Kubelet kubelet_;
  Discovered found_;
};

}  // namespace

Discovered discover(const Root& root, const std::string& runtime, const std::string& socket) {
  return Discovery{root}.run(runtime, socket);
}

std::vector<HostPath> known_runtime_sockets() {
  std::vector<HostPath> sockets;
  for (const Json& socket : knowledge().at("runtimeSockets"))
    sockets.push_back(path_of(socket.get<std::string>()));
  for (const Json& layout : layouts()) {
    if (layout.contains("socket")) sockets.push_back(path_of(string_at(layout, "socket")));
  }
  return sockets;
}

}  // namespace hosthook
