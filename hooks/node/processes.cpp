#include "node/processes.hpp"

#include <algorithm>
#include <cerrno>
#include <sstream>

#include "base/limits.hpp"
#include "host/socket.hpp"

namespace hosthook {
namespace {

std::string read_about(const Root& root, const std::string& pid, const char* file) {
  return root.read(HostPath::literal("/proc") / pid / file, limits::kMiB).value_or(std::nullopt).value_or("");
}

std::vector<std::string> split_at(char separator, const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream{text};
  for (std::string word; std::getline(stream, word, separator);) {
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

bool is_shell(const std::string& word) {
  const std::string name = HostPath{}.follow(word).name();
  return name == "sh" || name == "bash" || name == "ash" || name == "dash";
}

}  // namespace

std::vector<std::string> Process::values_of(const std::set<std::string>& flags) const {
  std::vector<std::string> values;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    if (!flags.contains(words[at].substr(0, equals))) continue;
    if (equals != std::string::npos) {
      values.push_back(words[at].substr(equals + 1));
    } else if (at + 1 < words.size()) {
      values.push_back(words[++at]);
    }
  }
  return values;
}

std::string Process::value_of(const std::set<std::string>& flags) const {
  const std::vector<std::string> values = values_of(flags);
  return values.empty() ? "" : values.back();
}

Result<std::vector<Process>> running_processes(const Root& root) {
  std::vector<Process> processes;
  for (const std::string& pid : TRY(root.list(HostPath::literal("/proc")))) {
    if (pid.find_first_not_of("0123456789") != std::string::npos) continue;
    std::vector<std::string> words = split_at('\0', read_about(root, pid, "cmdline"));
    // A program that sets its own title, as k3s does, has spaces between the words.
    if (words.size() == 1) words = split_at(' ', words.front());
    if (!words.empty()) processes.push_back({.pid = pid, .words = std::move(words)});
  }
  return processes;
}

bool is_in_a_container(const Root& root, const Process& process) {
  // This line has its id in each namespace, from the host's down to its own.
  return std::ranges::any_of(split_at('\n', read_about(root, process.pid, "status")), [](const auto& line) {
    return line.starts_with("NSpid:") && std::ranges::count(line, '\t') > 1;
  });
}

Result<std::set<std::string>> running_programs(const Root& root) {
  constexpr std::size_t kMostWords = 3;
  std::set<std::string> names;
  for (Process& process : TRY(running_processes(root))) {
    std::vector<std::string>& words = process.words;
    std::erase_if(words, [](const std::string& word) { return word.starts_with('-'); });
    words.erase(words.begin(), std::ranges::find_if_not(words, is_shell));
    std::string name;
    for (std::size_t at = 0; at < std::min(words.size(), kMostWords); ++at) {
      name += at == 0 ? process.program() : ' ' + words[at];
      names.insert(name);
    }
  }
  return names;
}

Result<std::optional<std::string>> sign_of_kubelet(const Node& node) {
  if (TRY(running_programs(node.root)).contains("kubelet")) return "a kubelet is running";
  // Device plugins register at the default place, whatever the kubelet's own directory is.
  for (const HostPath& dir : {node.dirs.kubelet.given, HostPath::literal(kDefaultKubeletDir)}) {
    for (const char* service : {"device-plugins", "pod-resources"}) {
      const HostPath path = dir / service / "kubelet.sock";
      const auto socket = open_live_socket(node.root, path);
      if (!socket && socket.error().os_errno != ECONNREFUSED) return Failure{socket.error()};
      if (socket && *socket) return "a kubelet is running, and listens at " + path.str();
    }
  }
  return std::nullopt;
}

}  // namespace hosthook
