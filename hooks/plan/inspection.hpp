#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "plan/forecast.hpp"

namespace hosthook {

/// The configs of one net dir.
struct ConfigsInUse {
  std::vector<Place> places;                         ///< The first is the one that the runtime uses.
  std::set<std::pair<HostPath, std::string>> calls;  ///< Each config, with the type of each of its entries.
  std::optional<std::string> doubt;                  ///< Why the runtime may use another.
};

/// Compares installations with the node, for `status` and `doctor`. What they have in common is worked out
/// once.
class Inspection {
 public:
  explicit Inspection(const Survey& seen) : survey{&seen}, bare{seen, seen.stored.ledger}, real{seen} {}

  /// Has every kind check its part of the manifest.
  [[nodiscard]] InstallationStatus inspect(const Manifest& installation);

  const Survey* survey;
  View bare;      ///< The node without anybody's chain entries.
  Forecast real;  ///< The node as it is.
  std::vector<std::string> warnings;
  bool checks_called_plugins = true;  ///< Those of our own configs. `doctor` does that for every config.

  // The rest is for the kinds.
  const Manifest* manifest = nullptr;
  std::vector<Line> lines;
  std::set<std::string> directories;  ///< What a worker has to mount in order to uninstall.

  void say(Verdict verdict, const Place& place, std::string reason = {});
  /// Calls `check` with each entry, or says why that entry cannot be judged from here.
  void each_in_sight(const auto& entries, const auto& check) {
    for (const auto& [path, entry] : entries) {
      const auto doubt = survey->doubt(manifest->name, entry.place);
      doubt ? say(Verdict::Unknown, entry.place, *doubt) : check(entry);
    }
  }
  [[nodiscard]] const ConfigsInUse& configs_in(const Place& net_dir);

 private:
  std::map<HostPath, ConfigsInUse> configs_;
};

}  // namespace hosthook
