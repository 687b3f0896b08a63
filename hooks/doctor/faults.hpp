#pragma once

#include <optional>
#include <string>

#include "doctor/evidence.hpp"

/// Why a config that a runtime loads still cannot give a pod its network.
namespace hosthook::doctor {

struct Fault {
  std::string evidence;
  /// If the config is sound and something else has to be mended, this says what to do.
  std::string remedy;
  bool certain = true;  ///< False if something could not be read.
  bool of_binary = false;
  std::string product;          ///< The one whose agent has gone.
  bool can_do_without = false;  ///< That product only wraps another network, or is chained to one.

  /// True if what the config rests on has gone, so that the config is of no more use.
  [[nodiscard]] bool is_fatal() const { return certain && remedy.empty(); }
  [[nodiscard]] static Fault unreadable(const Error& error) {
    return {.evidence = error.what + ": " + error.cause, .certain = false};
  }
};

/// Of a whole config. Of several faults, one that has no remedy comes first.
[[nodiscard]] std::optional<Fault> fault_of(const Evidence& evidence, const std::string& name,
                                            const std::string& text);
/// Of one plugin that follows others in a list.
[[nodiscard]] std::optional<Fault> fault_of_entry(const Evidence& evidence, const std::string& text);

/// A plugin that is missing, is in the wrong directory, or cannot run.
[[nodiscard]] std::optional<Fault> plugin_fault(const Evidence& evidence, const cni::Needs& needs,
                                                const std::string& plugin);
/// A plugin that says that it knows none of the config's versions of CNI.
[[nodiscard]] std::optional<Fault> version_fault(const Evidence& evidence, const std::string& name,
                                                 const std::string& text);
/// A plugin whose agent has gone. If the network can do without that plugin and the request says that its
/// product has departed, the fault is fatal.
[[nodiscard]] std::optional<Fault> agent_fault(const Evidence& evidence, const cni::Needs& needs,
                                               const std::string& plugin, bool can_do_without);

}  // namespace hosthook::doctor
