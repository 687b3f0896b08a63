#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/commands.hpp"
#include "manifest/packages.hpp"

namespace hosthook::packages {

/// One call of a package's script.
struct HookCall {
  PackageFormat format = PackageFormat::Deb;
  std::string phase;                   ///< The script's name.
  std::vector<std::string> arguments;  ///< What the package manager gave it.
  std::string name;
  std::string recipe;
  std::string package;  ///< Empty: what the package manager's environment says, or else `name`.
  bool adopt = false;
};

/// Installs or uninstalls, if this call is one that should. Empty for any other, which looks at nothing.
[[nodiscard]] std::optional<Report> hook(const RunOptions& options, const HookCall& call);

}  // namespace hosthook::packages
