#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "doctor/doctor.hpp"
#include "plan/survey.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::doctor {

enum class Credential : std::uint8_t {
  Missing,
  Rejected,  ///< By its own API server, twice.
  Unproven,  ///< That server did not answer, or could not be asked.
  Accepted,
};

struct SeenCredential {
  Result<Credential> state;  ///< An error if the file could not be read.
  std::string detail;
};

/// What the checks know, beyond the survey. They are pure functions of it.
struct Evidence {
  Survey survey;
  Request request;
  std::vector<Recipe> products;
  std::map<HostPath, SeenCredential> kubeconfigs;
  /// Whether each path at which a config's plugin could be leads to a file.
  std::map<HostPath, Result<bool>> binaries;
  std::set<std::string> running;  ///< The products whose writer runs on this node.
  /// By installation: whether the package whose script made it is still installed.
  std::map<std::string, Result<bool>> packages;
  /// By socket: what each runtime in use says is wrong with its CNI config, if anything.
  std::map<HostPath, Result<std::string>> network_faults;
  std::vector<Place> damaged_caches;
  std::vector<std::pair<HostPath, std::string>> unreadable;

  [[nodiscard]] bool wants(std::string_view check) const;
};

/// Every path at which one of a config's plugins could be.
[[nodiscard]] std::set<HostPath> paths_for(const std::string& plugin, const cni::Needs& needs,
                                           const NodeDirs& dirs);

[[nodiscard]] Result<Evidence> gather(const Node& node, StoredState stored, const Request& request);

[[nodiscard]] std::map<HostPath, Result<std::string>> ask_runtimes(const Node& node);

/// Asks a kubeconfig's own server whether it accepts the credential. It never runs an exec plugin.
[[nodiscard]] SeenCredential try_kubeconfig(const Root& root, const HostPath& path);

}  // namespace hosthook::doctor
