#pragma once

#include <optional>

#include "commands/commands.hpp"
#include "observe/payload.hpp"

/// The parts of `uninstall` that `doctor`, `hook` and `reset` use too.
namespace hosthook {

/// An uninstall, with what only other commands can ask of one.
struct Removal {
  UninstallRequest request;
  std::optional<Payload> to_adopt;  ///< What this describes counts as recorded.
  std::optional<Image> program;     ///< Our own binary, if a package's script runs it.
  bool after_pods = false;          ///< Every pod goes first, so none needs the network.
  bool spare_network = false;
};

[[nodiscard]] Result<Planned> observe_and_plan_uninstall(const Node& node, StoredState stored,
                                                         const Removal& removal);

/// Plans it and applies the plan.
[[nodiscard]] Result<> remove_installation(Driver& driver, const Removal& removal);

}  // namespace hosthook
