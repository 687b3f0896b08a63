#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commands/driver.hpp"
#include "plan/late.hpp"

/// The node commands. Each locks `STATE`, observes, plans and applies, and reports even when it fails.
namespace hosthook {

struct InstallRequest {
  std::string recipe;
  std::string name;                  ///< Empty: the recipe's own.
  std::vector<std::string> aliases;  ///< An installation under one of these names is this one.
  bool adopt = false;
  std::string writer;  ///< Recorded as who installed.
  bool watch = false;
  std::string ready_file;  ///< Where a watcher keeps its answer for `ready`.
};

struct UninstallRequest {
  std::string name;
  bool adopt = false;
  bool no_adopt = false;  ///< Leaves the generated files that predate the install, even if it adopted them.
  std::string recipe;
  std::string set_aside_id;
  LateCleanup late;
  bool assume_writable = false;  ///< For a dry run in a container whose own mounts are read-only.
};

struct RestoreRequest {
  std::string id;  ///< Empty: only list.
  bool discard = false;
  bool missing_ok = false;
};

[[nodiscard]] Report install(const RunOptions& options, const InstallRequest& request);
/// Installs, hands that report to `installed`, and keeps the installation up until a stop is requested.
/// Returns a report only if the install failed.
[[nodiscard]] std::optional<Report> install_and_watch(const RunOptions& options,
                                                      const InstallRequest& request,
                                                      const std::function<void(const Report&)>& installed);
[[nodiscard]] Report uninstall(const RunOptions& options, const UninstallRequest& request);
/// An empty name means every installation.
[[nodiscard]] Report status(const RunOptions& options, const std::string& name);
/// Reads a watcher's answer. It opens no node, so that a probe costs next to nothing.
[[nodiscard]] Report ready(const std::string& ready_file);
[[nodiscard]] Report restore(const RunOptions& options, const RestoreRequest& request);

}  // namespace hosthook
