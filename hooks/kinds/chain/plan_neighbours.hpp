#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "plan/forecast.hpp"

namespace hosthook {

/// How the configs of one net dir refer to each other. `chainInto: all` goes by this, so that a pod runs a
/// plugin once, also where a config such as Multus's hands it on to another.
class Neighbours {
 public:
  /// The first of `configs` is the primary.
  Neighbours(const Forecast& forecast, std::vector<Place> configs);

  /// Why a config is to have no entries of ours.
  [[nodiscard]] std::optional<std::string> reason_to_pass_over(const Place& config) const;
  /// That is harmless, unless it is the config that pods use.
  [[nodiscard]] Verdict verdict_on_passing_over(const Place& config) const;

  /// The other configs that this one hands its pods to, or is a symlink to.
  [[nodiscard]] std::vector<Place> delegates_of(const Place& config) const;

  /// True if the config has another network written inside it, and that calls the plugin.
  [[nodiscard]] bool wraps_a_call_of(const Place& config, const std::string& plugin) const;

 private:
  [[nodiscard]] bool links_to(const Place& config, const Place& other) const;
  [[nodiscard]] bool names_file(const Place& config, const Place& other) const;

  const Forecast* forecast_;
  std::vector<Place> configs_;
  std::map<HostPath, cni::Needs> needs_;
};

}  // namespace hosthook
