#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_state.hpp"
#include "base/path.hpp"

namespace hosthook {

struct AsideItem {
  Place place;
  FileState file;
  std::string reason;
  /// The hash of the repaired config that we left in its place. `restore` may overwrite that alone (rule 9).
  std::string repaired_to;
  friend bool operator==(const AsideItem&, const AsideItem&) = default;
};

/// What one run set aside, in `STATE/set-aside/ID/`: this record, and each file's bytes under their hash.
/// The record is written last and removed first, so a directory without one holds nothing of value.
struct SetAside {
  std::string id;
  std::string name;  ///< Of the installation.
  std::string created;
  std::vector<AsideItem> items;
  std::map<HostPath, HostPath> disks;  ///< As in a manifest.
  friend bool operator==(const SetAside&, const SetAside&) = default;
};

inline constexpr int kSetAsideFormat = 1;

[[nodiscard]] std::string serialize(const SetAside& record);
/// Refuses anything damaged or newer. An error has no `what`.
[[nodiscard]] Result<SetAside> parse_set_aside(std::string_view text);

}  // namespace hosthook
