#pragma once

#include <string>

#include "base/time.hpp"
#include "engine/report.hpp"
#include "node/node.hpp"

/// The node commands. Each locks `STATE`, observes, plans and applies, and reports even when it fails.
namespace hosthook {

struct RunOptions {
  NodeFlags node;
  bool dry_run = false;
  Duration timeout = std::chrono::minutes{2};
};

struct InstallRequest {
  std::string recipe;
  std::string name;  ///< Empty: the recipe's own.
  bool adopt = false;
};

struct UninstallRequest {
  std::string name;
  bool adopt = false;
  std::string recipe;
};

struct RestoreRequest {
  std::string id;  ///< Empty: only list.
  bool discard = false;
};

[[nodiscard]] Report install(const RunOptions& options, const InstallRequest& request);
[[nodiscard]] Report uninstall(const RunOptions& options, const UninstallRequest& request);
/// An empty name means every installation.
[[nodiscard]] Report status(const RunOptions& options, const std::string& name);
[[nodiscard]] Report restore(const RunOptions& options, const RestoreRequest& request);

}  // namespace hosthook
