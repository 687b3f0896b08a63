#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/forecast.hpp"

/// Which configs a runtime will load, and what it will find in them.
namespace hosthook {

/// A list's *parts*: the files in the directory of its name, each of which adds one plugin after the list's
/// own. containerd loads them since 2.1.
[[nodiscard]] Result<std::vector<Place>> parts_of(const Forecast& forecast, const Place& config);

/// What in a list only a runtime that knows CNI 1.1 refuses.
[[nodiscard]] std::optional<std::string> defect_for_newer_runtimes(const Forecast& forecast,
                                                                   const Place& config);

/// True if a file at this path would be a part of one of the lists that a net dir will hold.
[[nodiscard]] bool is_part(const Forecast& forecast, const HostPath& path);
[[nodiscard]] inline bool is_config_or_part(const Forecast& forecast, const HostPath& path) {
  return forecast.survey->is_config(path) || is_part(forecast, path);
}

/// The plugins that the runtime itself will run for a config and its parts, in order.
[[nodiscard]] std::vector<std::string> plugins_run_for(const Forecast& forecast, const Place& config);

/// Whether a plugin will be in `bin_dir` or in one of the runtime's.
[[nodiscard]] bool will_have_plugin(const Forecast& forecast, const HostPath& bin_dir,
                                    const std::string& plugin);
/// Names a plugin that the config calls and that none of those directories will have.
[[nodiscard]] std::optional<std::string> missing_plugin(const Forecast& forecast, const HostPath& bin_dir,
                                                        const std::string& config);

/// Why a pod cannot join this config's network, as far as the config and its parts show.
[[nodiscard]] std::optional<std::string> problem_with(const Forecast& forecast, const Place& config);

/// Why the runtime will go on to the next config. Only CRI-O does: containerd takes even one that cannot
/// work.
[[nodiscard]] std::optional<std::string> reason_to_skip(const Forecast& forecast, const Place& config);

/// Why the first of these configs may not be the one that CRI-O uses. A pod sees only one of its bin dirs.
[[nodiscard]] std::optional<std::string> doubt_about_primary(const Forecast& forecast,
                                                             const std::vector<Place>& configs);

/// The configs that a net dir will hold, with the one that the runtime will use first.
[[nodiscard]] Result<std::vector<Place>> configs_in_runtime_order(const Forecast& forecast,
                                                                  const Place& net_dir);

}  // namespace hosthook
