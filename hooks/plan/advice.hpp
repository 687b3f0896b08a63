#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/draft.hpp"

/// What an operator should know about the configs that a run leaves.
namespace hosthook {

/// The configs that a net dir will hold, with the one that the runtime is told to use first.
[[nodiscard]] Result<std::vector<Place>> configs_in_runtime_order(const Forecast& forecast,
                                                                  const Place& net_dir);
/// Says so if the config calls a plugin that will be neither in `bin_dir` nor in one of the runtime's.
[[nodiscard]] std::optional<std::string> missing_plugin(const Forecast& forecast, const HostPath& bin_dir,
                                                        const std::string& config);
/// The config that the runtime will use in `net_dir` (rule 11).
[[nodiscard]] Primary primary_after(const Forecast& forecast, const Place& net_dir);
/// Adds the pods that an uninstall strands, or leaves with a network that is no longer the node's.
void name_affected_pods(const FinalDraft& draft, const Place& net_dir, Primary& primary);
/// Warns if a config that we write will not work, or will not survive a reboot. `files` are ours.
void warn_about_config(FinalDraft& draft, const Place& config, const std::map<HostPath, FileEntry>& files);

}  // namespace hosthook
