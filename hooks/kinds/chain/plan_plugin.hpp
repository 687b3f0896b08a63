#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "plan/forecast.hpp"

namespace hosthook {

/// A chain entry's plugin that the runtime could not run. Such an entry would fail every pod.
struct Unrunnable {
  std::string plugin;
  std::string why;
  bool certain = true;

  /// What to say of the entry, which the config may have already. A doubt keeps an entry from being chained,
  /// but is no fault in one that may be at work.
  [[nodiscard]] Line line_for(const Place& config, bool is_chained) const;
};

/// Empty if the plugin can run once the forecast's edits are made.
[[nodiscard]] std::optional<Unrunnable> why_plugin_cannot_run(const Forecast& forecast,
                                                              const std::string& plugin);

/// Those that a config calls, and that surely cannot run.
[[nodiscard]] std::vector<Unrunnable> unrunnable_plugins_of(const Forecast& forecast,
                                                            const std::string& config);

}  // namespace hosthook
