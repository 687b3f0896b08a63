#include "commands/command_line.hpp"

#include "base/text.hpp"

namespace hosthook {

std::string command_line(const NodeFlags& flags, std::vector<std::string> words, const std::string& program) {
  words.insert(words.begin(), program);
  if (flags.root != "/") words.insert(words.end(), {"--root", flags.root});
  if (!flags.state_dir.empty()) words.insert(words.end(), {"--state-dir", flags.state_dir});
  if (flags.host_network) words.emplace_back("--host-network");
  if (flags.host_sysctls) words.emplace_back("--host-sysctls");
  return shell_line(words);
}

}  // namespace hosthook
