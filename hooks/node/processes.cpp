#include "node/processes.hpp"

#include <cerrno>
#include <sstream>

#include "base/limits.hpp"
#include "host/socket.hpp"

namespace hosthook {

Result<std::set<std::string>> running_programs(const Root& root) {
  std::set<std::string> names;
  const HostPath proc = HostPath::literal("/proc");
  for (const std::string& pid : TRY(root.list(proc))) {
    if (pid.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string words =
        root.read(proc / pid / "cmdline", limits::kMiB).value_or(std::nullopt).value_or("");
    std::istringstream stream{words};
    for (std::string word; std::getline(stream, word, '\0');) {
      if (word.starts_with('-')) continue;
      const std::string name = *names.insert(HostPath{}.follow(word).name()).first;
      if (name != "sh" && name != "bash" && name != "ash" && name != "dash") break;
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
