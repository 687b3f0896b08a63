#include "node/kubelet_config.hpp"

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"
#include "node/layouts.hpp"
#include "node/processes.hpp"

namespace hosthook {
namespace {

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

/// Each place that gives the kubelet flags, with its words. A later one wins.
std::vector<Sourced<std::vector<std::string>>> flags_of_kubelet(ConfigReader& reader, const Json& layout,
                                                                const std::vector<Process>& processes) {
  std::vector<Sourced<std::vector<std::string>>> sources;
  for (const Json& pattern : json_at(layout, "kubeletFlags")) {
    for (const auto& [file, text] : reader.read(path_of_address(pattern.get<std::string>())))
      sources.push_back({.value = words_of(text), .source = file.str()});
  }
  for (const Process& process : processes) {
    if (process.program() != "kubelet") continue;
    std::string text;
    for (const std::string& word : process.words) text += word + '\n';
    sources.push_back({.value = words_of(text), .source = process.source()});
  }
  return sources;
}

Sourced<std::string> read_endpoint(ConfigReader& reader, const std::vector<std::string>& configs) {
  Sourced<std::string> endpoint;
  for (const std::string& config : configs) {
    for (const auto& [file, text] : reader.read(path_of_address(config))) {
      const auto parsed = parse_yaml(text, limits::kConfigBytes);
      if (!parsed) reader.unreadable.emplace_back(file, parsed.error().cause);
      const Yaml* value = parsed ? parsed->find("containerRuntimeEndpoint") : nullptr;
      if (value != nullptr && !value->text.empty()) endpoint = {.value = value->text, .source = file.str()};
    }
  }
  return endpoint;
}

}  // namespace

KubeletConfig read_kubelet_config(ConfigReader& reader, const Json& layout,
                                  const std::vector<Process>& processes) {
  KubeletConfig kubelet;
  auto configs = layout.value("kubeletConfigs", std::vector<std::string>{});
  std::string drop_ins;
  for (const auto& [words, source] : flags_of_kubelet(reader, layout, processes)) {
    for (std::size_t at = 1; at < words.size(); ++at) {
      const std::string& flag = words[at - 1];
      if (flag == "--root-dir") kubelet.root_dir = {.value = resolved(words, words[at]), .source = source};
      if (flag == "--container-runtime-endpoint") kubelet.endpoint = {.value = words[at], .source = source};
      if (flag == "--node-ip") boost::split(kubelet.addresses, words[at], [](char c) { return c == ','; });
      if (flag == "--config") configs.push_back(words[at]);
      if (flag == "--config-dir") drop_ins = words[at];
    }
  }
  if (!drop_ins.empty()) configs.push_back(drop_ins + "/*.conf");
  if (kubelet.endpoint.value.empty()) kubelet.endpoint = read_endpoint(reader, configs);
  return kubelet;
}

}  // namespace hosthook
