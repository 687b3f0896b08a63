// The TOML configs of containerd and CRI-O.

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include <fmt/format.h>
#define TOML_HEADER_ONLY 1
#define TOML_MAX_NESTED_VALUES 64
#include <toml++/toml.h>

#include "base/limits.hpp"
#include "node/discovery.hpp"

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
  std::set<HostPath> seen;
  // An import overrides the file that names it.
  for (std::deque pending{file}; !pending.empty(); pending.pop_front()) {
    for (const auto& [path, text] : read(pending.front())) {
      if (!seen.insert(path).second) continue;
      if (config.file.empty()) config.file = path.str();
      const toml::table table = parse(*this, path, text);
      // Each version reads its own table. A file that names none is taken at its word.
      constexpr std::array kTables{"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"};
      const auto version = table["version"].value_or(std::size_t{0});
      for (const char* plugin : kTables) {
        if (version != 0 && plugin != kTables.at(std::min(version, kTables.size()) - 1)) continue;
        const Value cni = table["plugins"][plugin]["cni"];
        take(config.bin_dirs, cni["bin_dir"], path);
        take(config.bin_dirs, cni["bin_dirs"], path);
        take(config.net_dir, cni["conf_dir"], path);
      }
      take(config.socket, table["grpc"]["address"], path);
      take(config.socket, table["plugins"]["io.containerd.server.v1.grpc"]["address"],
           path);  // From version 4.
      for (const std::string& import : texts_of(table["imports"]))
        pending.push_back(path.parent().follow(import));
    }
  }
  return config;
}

RuntimeConfig ConfigReader::crio() {
  RuntimeConfig config;
  for (const char* pattern :
       {"/etc/crio/crio.conf", "/etc/crio/crio.conf.d/*", "/etc/crio/crio.conf.d/*/*"}) {
    for (const auto& [path, text] : read(HostPath::literal(pattern))) {
      if (config.file.empty()) config.file = path.str();
      const toml::table table = parse(*this, path, text);
      const Value network = table["crio"]["network"];
      take(config.bin_dirs, network["plugin_dirs"], path);
      take(config.net_dir, network["network_dir"], path);
      take(config.socket, table["crio"]["api"]["listen"], path);
      config.default_network = network["cni_default_network"].value_or(config.default_network);
    }
  }
  return config;
}

}  // namespace hosthook
