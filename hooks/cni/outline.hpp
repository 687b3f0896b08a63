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

/// The positions of the entries that the list has besides one for each of `plugins`, first to last. The first
/// entry makes the interface, and is never among them.
[[nodiscard]] std::vector<std::size_t> entries_besides(const PluginList& list,
                                                       std::vector<std::string> plugins);

}  // namespace hosthook::cni
