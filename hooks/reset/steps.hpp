#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "commands/driver.hpp"
#include "node/pods.hpp"
#include "observe/payload.hpp"
#include "reset/reset.hpp"

namespace hosthook::reset {

/// What the node showed when the run began, before any step took the evidence away.
struct Outset {
  std::set<std::string> products;  ///< The built-in ones whose config or own binary was there.
  std::set<std::string> bridges;   ///< That a CNI config used.
  std::set<HostPath> had_pods;     ///< The runtimes, by their sockets.
};

/// One pass through the steps, and what they have to say. In a dry run they only say it.
struct Pass {
  const Driver* whole_run;
  const Node* node;
  RunOptions options;
  const Request* request;
  Outset* outset;
  Deadline deadline;
  Report report;
  bool foresees = false;  ///< It is a dry run whose later steps assume that the sandboxes went.

  [[nodiscard]] bool wants(std::string_view step) const;
  [[nodiscard]] Census census() const;

  /// A driver that has this pass's options, and adds to its report.
  [[nodiscard]] Driver driver() { return whole_run->for_part(options, report); }
  /// Applies a plan that needs no record, and tells what changed. A change that fails becomes a held line
  /// that says why.
  std::set<Object> carry_out(const Plan& plan, std::vector<Line> lines);
  /// Runs part of a step, whose lines stay together. Its error ends nothing, and the first is kept.
  bool attempt(const std::function<Result<>(Driver&)>& part);
  void note_failure(Error error);
  /// Uninstalls what is recorded under a name, and sets aside what `product` describes.
  void uninstall(const std::string& name, std::optional<Payload> product = std::nullopt);
};

// sandboxes.cpp
[[nodiscard]] Result<> remove_sandboxes(Pass& pass);
/// Why the CNI files and the network must stay for now; empty if nothing needs them.
[[nodiscard]] std::string needed_by_pods(const Pass& pass);

// kubelet_dir.cpp
[[nodiscard]] Result<> remove_mounts(Pass& pass);
[[nodiscard]] Result<> remove_sockets(Pass& pass);

// products.cpp
[[nodiscard]] Result<Outset> observe_outset(const Driver& driver);
[[nodiscard]] Result<> remove_installations(Pass& pass);
[[nodiscard]] Result<> remove_products(Pass& pass);
/// Finishes the uninstalls whose files something held until a later step.
[[nodiscard]] Result<> finish_uninstalls(Pass& pass);
/// The reason for leaving something that may be a product's, with the command that would remove it.
[[nodiscard]] std::string only_reported(const Pass& pass, const std::string& product);

// network.cpp
[[nodiscard]] Result<> remove_network(Pass& pass);

// cni_state.cpp
[[nodiscard]] Result<> remove_cni_state(Pass& pass);

struct Step {
  const char* name;
  Result<> (*run)(Pass&);
  bool after_pods;  ///< The runtime needs what it removes in order to stop a pod.
};
inline constexpr std::array kSteps{
    Step{.name = "sandboxes", .run = remove_sandboxes},
    Step{.name = "mounts", .run = remove_mounts},
    Step{.name = "sockets", .run = remove_sockets},
    Step{.name = "installations", .run = remove_installations, .after_pods = true},
    Step{.name = "products", .run = remove_products, .after_pods = true},
    Step{.name = "network", .run = remove_network, .after_pods = true},
    Step{.name = "cni-state", .run = remove_cni_state, .after_pods = true}};

}  // namespace hosthook::reset
