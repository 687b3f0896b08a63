#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cni/plugin_list.hpp"

/// Comparing a config with what became of it when somebody chained an entry into it. Installers do that by
/// writing the whole file anew, and make a list of a single plugin.
namespace hosthook::cni {

/// The config as a list, whichever form it has. Empty if it cannot be edited.
[[nodiscard]] std::optional<PluginList> as_list(const std::string& name, const std::string& text);

/// A hash of what a config says, whatever its layout and the order of its keys. That of a single plugin
/// leaves out its network's name and version, which a list made of it has elsewhere.
[[nodiscard]] std::string meaning_of(const PluginList& list, bool was_single);
/// The same for one entry.
[[nodiscard]] std::string meaning_of(const ChainEntry& entry);

/// The positions of the entries that the list has besides one for each of `plugins`, first to last. Among
/// several of one type, those that have one of the `meanings` are the plugin's own. The first entry makes the
/// interface, and is never among the others.
[[nodiscard]] std::vector<std::size_t> entries_besides(const PluginList& list,
                                                       std::vector<std::string> plugins,
                                                       std::vector<std::string> meanings);

/// `list`, with the top-level keys of `other`, except for its plugins and the keys in `own`.
[[nodiscard]] std::string with_keys_of(const PluginList& list, const PluginList& other,
                                       const std::vector<std::string>& own);
/// Whether `list` has each top-level key of `other` that a single plugin could not have brought.
[[nodiscard]] bool has_added_keys_of(const PluginList& list, const PluginList& other);

}  // namespace hosthook::cni
