#pragma once

#include <map>

#include "plan/draft.hpp"
#include "plan/loading.hpp"

/// What an operator should know about the configs that a run leaves.
namespace hosthook {

/// The config that the runtime will use in `net_dir` (rule 11).
[[nodiscard]] Primary primary_after(const Forecast& forecast, const Place& net_dir);
/// Adds the pods that an uninstall strands, or leaves with a network that is no longer the node's.
void name_affected_pods(const FinalDraft& draft, const Place& net_dir, Primary& primary);
/// Warns if a config that we write will not work, or will not survive a reboot. `files` are ours.
void warn_about_config(FinalDraft& draft, const Place& config, const std::map<HostPath, FileEntry>& files);
/// A warning for each of an installation's own configs that the runtime passes over for somebody else's.
/// `configs` are in the runtime's order.
[[nodiscard]] std::vector<std::string> warnings_of_order(const Forecast& forecast, const Manifest& manifest,
                                                         const std::vector<Place>& configs);

/// Follows "not installed", for somebody who may have mistaken the name. Empty if nothing is installed.
[[nodiscard]] std::string others_in(const Ledger& ledger);

}  // namespace hosthook
