#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/root.hpp"

namespace hosthook {

struct Process;

/// A value, and where it came from.
template <class T>
struct Sourced {
  T value{};
  std::string source;  ///< Empty for an upstream default that nothing on the node bears out.
};

/// What a runtime's own config says. Empty means that it does not.
struct RuntimeConfig {
  std::string file;  ///< The first one that exists.
  Sourced<std::vector<std::string>> bin_dirs;
  Sourced<std::string> net_dir;
  std::vector<std::string> other_net_dirs;  ///< Of containerd's runtime classes.
  Sourced<std::string> config_template;     ///< containerd makes a config of this file.
  Sourced<std::string> socket;
  std::string default_network;      ///< CRI-O uses the config of this name, wherever it sorts.
  std::size_t configs_loaded = 1;   ///< containerd's `max_conf_num`.
  bool needs_containerd_2 = false;  ///< No older one reads a config of this version.
  bool internal_loopback = false;   ///< containerd then runs no `loopback` plugin.
  bool serves_cri = true;           ///< Docker's containerd does not.

  Sourced<std::string> default_class;  ///< The runtime class of pods that name none.
  /// By runtime class: the programs that it names. Each value's source is the file that names it.
  std::map<std::string, std::map<std::string, Sourced<std::string>>> class_programs;
  std::vector<Sourced<std::string>> missing_imports;
};

/// Reads the files that discovery rests on, and remembers those that it could not.
class ConfigReader {
 public:
  explicit ConfigReader(const Root& root) : root_{&root} {}

  std::vector<std::pair<HostPath, std::string>> unreadable;

  /// Each file that a path matches, with its text, in order. `*` matches within one name.
  [[nodiscard]] std::vector<std::pair<HostPath, std::string>> read(const HostPath& pattern);
  [[nodiscard]] RuntimeConfig containerd(const HostPath& file);
  /// The flags of the process, if there is one, say where the files are and win over them.
  [[nodiscard]] RuntimeConfig crio(const Process* running);

 private:
  const Root* root_;
};

}  // namespace hosthook
