#pragma once

#include <functional>
#include <string>
#include <vector>

#include "observe/payload.hpp"

/// The files that a recipe names with `from`.
namespace hosthook {

/// What one of a recipe's files consists of. No source is read yet.
[[nodiscard]] Result<std::vector<Payload::Item>> list_items(const FileRule& rule, const std::string& origin,
                                                            bool paths_only);
[[nodiscard]] Result<> read_sources(Payload& payload);

/// Reads again each source that has changed.
[[nodiscard]] Renewal follow_sources(Payload& payload, const NodeDirs& dirs);

/// Sums up the sources without reading any. It first hands `watch` each directory where a change would show.
[[nodiscard]] std::string fingerprint_of_sources(const Payload& payload,
                                                 const std::function<void(const std::string& dir)>& watch);

/// A stamp as it goes into a fingerprint.
[[nodiscard]] std::string to_string(const Stamp& stamp);

/// Where an item goes, as the recipe spells it.
[[nodiscard]] HostPath destination_of(const FileRule& rule, const Payload::Item& item);

}  // namespace hosthook
