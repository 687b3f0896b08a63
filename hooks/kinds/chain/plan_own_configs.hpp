#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/view.hpp"

/// Recognising a config of ours once somebody has written it anew, to chain an entry without hosthook. Such
/// an entry is a *guest*. Those that hosthook chained are in a manifest, and the view hides them.
namespace hosthook {

/// Empty unless it is a config that we can edit.
[[nodiscard]] std::optional<OwnConfig> outline_of(const WantedPath& want);

/// Empty unless the path has a regular file that is a config which we can edit.
[[nodiscard]] std::optional<cni::PluginList> list_at(const View& view, const HostPath& path);

/// True for the config's own name, and for that of a list made of it.
[[nodiscard]] bool may_be_named(const OwnConfig& own, const std::string& name);
[[nodiscard]] bool has_version(const FileEntry& entry, const OwnConfig& own);

/// The positions of the entries that the list has besides those of `own`.
[[nodiscard]] std::vector<std::size_t> guests_besides(const cni::PluginList& list, const OwnConfig& own);
[[nodiscard]] bool differs_only_by_guests(cni::PluginList list, const OwnConfig& own);

/// What any installation is known to have placed at a path.
[[nodiscard]] std::vector<OwnConfig> configs_placed_at(const Survey& survey, const HostPath& path);
/// The one from which the list differs only by guests, and by the fewest.
[[nodiscard]] std::optional<OwnConfig> config_behind(const cni::PluginList& list,
                                                     const std::vector<OwnConfig>& known);

/// Keeps a version that is not all our own work out of the stored manifest, unless `STATE` has a copy of it.
void mark_as_rewritten(const Survey& survey, FileEntry& entry, const std::string& sha256);

/// Finds our configs again in the form that they have now (rule 14). For this run, one that differs from its
/// recipe only by guests and layout counts as a version of our file.
void follow_own_configs(Survey& survey);

}  // namespace hosthook
