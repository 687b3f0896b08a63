#include "kinds/chain/plan_neighbours.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hosthook {
namespace {

/// One that we cannot read may well be loaded (rule 15).
std::optional<std::string> why_no_runtime_loads(const Forecast& forecast, const Place& config) {
  const auto text = forecast.text_after(config.path);
  if (!text) return "it leads to no regular file";
  if (!*text || cni::beyond_our_limits(**text)) return std::nullopt;
  return cni::defect(config.path.name(), **text);
}

std::optional<std::string> why_it_takes_no_entries(const Forecast& forecast, const Place& config) {
  const std::string text = forecast.text_or_empty(config.path);
  if (cni::types_in(config.path.name(), text) == std::vector<std::string>{"loopback"})
    return "it only sets up the loopback interface";
  const auto has_no_chains = [](const std::string& version) {
    return version.starts_with("0.1.") || version.starts_with("0.2.");
  };
  const std::set<std::string> versions = cni::versions_in(config.path.name(), text).offered;
  if (!versions.empty() && std::ranges::all_of(versions, has_no_chains))
    return "its cniVersion is older than 0.3.0, which brought chains of plugins";
  return std::nullopt;
}

}  // namespace

Neighbours::Neighbours(const Forecast& forecast, std::vector<Place> configs)
    : forecast_{&forecast}, configs_{std::move(configs)} {
  for (const Place& config : configs_)
    needs_[config.path] = cni::needs_of(forecast.text_or_empty(config.path));
}

std::optional<std::string> Neighbours::reason_to_pass_over(const Place& config) const {
  if (auto why = why_it_takes_no_entries(*forecast_, config)) return why;
  if (config.path == configs_.front().path) return std::nullopt;
  if (const auto why = why_no_runtime_loads(*forecast_, config)) return "no runtime loads it: " + *why;
  if (cni::is_list_name(config.path.str())) return std::nullopt;
  const auto user = std::ranges::find_if(configs_, [&, &named = config](const Place& each) {
    return each.path != named.path && names_file(each, named);
  });
  if (user == configs_.end()) return std::nullopt;
  return fmt::format(
      "{} refers to this config by name, so hosthook cannot turn it into a .conflist to add a plugin",
      user->path.name());
}

Verdict Neighbours::verdict_on_passing_over(const Place& config) const {
  return config.path == configs_.front().path ? Verdict::Blocked : Verdict::Skipped;
}

std::vector<Place> Neighbours::delegates_of(const Place& config) const {
  const cni::Needs& needs = needs_.at(config.path);
  std::vector<Place> delegates;
  for (const Place& other : configs_) {
    // A config that hands pods on itself is not counted, so that two of them never wait for each other.
    if (other.path == config.path || !needs_.at(other.path).delegated.empty()) continue;
    const auto is_meant = [&](const Place& file) {
      return needs.delegated.contains(file.path.name()) || links_to(config, file);
    };
    // We may have made a list of it already.
    if (is_meant(other) || is_meant(other.parent() / cni::list_name_for(other.path.name())))
      delegates.push_back(other);
  }
  return delegates;
}

bool Neighbours::wraps_a_call_of(const Place& config, const std::string& plugin) const {
  const cni::Needs& needs = needs_.at(config.path);
  if (!needs.wraps || !needs.plugins.contains(plugin)) return false;
  return std::ranges::count(cni::types_in(config.path.name(), forecast_->text_or_empty(config.path)),
                            plugin) == 0;
}

bool Neighbours::links_to(const Place& config, const Place& other) const {
  const auto image = forecast_->image_after(config);
  if (!image || image->content.kind != FileType::Symlink) return false;
  const HostPath target = config.path.parent().follow(image->content.target);
  return target == other.path || target == other.given;
}

bool Neighbours::names_file(const Place& config, const Place& other) const {
  // A daemon names the net dir as its container sees it.
  const auto is_it = [&](const HostPath& path) {
    return path.name() == other.path.name() && path.parent().name() == other.given.parent().name();
  };
  const cni::Needs& needs = needs_.at(config.path);
  return links_to(config, other) || needs.delegated.contains(other.path.name()) ||
         std::ranges::any_of(needs.paths, is_it);
}

}  // namespace hosthook
