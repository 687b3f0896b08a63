#include "plan/inspection.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "plan/loading.hpp"

namespace hosthook {

InstallationStatus Inspection::inspect(const Manifest& installation) {
  constexpr std::size_t kShortHash = 12;
  manifest = &installation;
  for (const Place& base : installation.base_places()) {
    directories.insert(base.path.str());
    const auto now = survey->leads_to.find(base.given);
    if (now == survey->leads_to.end() || now->second == base.path) continue;
    say(Verdict::Moved, base,
        fmt::format("this directory now leads to {}; run install again to move the files there",
                    now->second.str()));
  }
  Kinds::each_in_reverse([&]<class K>(K) { K::check(*this); });

  const bool attention =
      installation.phase != Phase::Installed || std::ranges::any_of(lines, needs_attention, &Line::verdict);
  const std::string scope = installation.writer.scope();
  return {.identity = {.name = installation.name,
                       .aliases = installation.aliases,
                       .recipe_hash = installation.payload_hash.substr(0, kShortHash),
                       .pod_namespace = scope.substr(0, scope.find('/')),
                       .directories = std::exchange(directories, {})},
          .phase = installation.phase,
          .updated = installation.updated,
          .attention = attention,
          .lines = std::exchange(lines, {})};
}

void Inspection::say(Verdict verdict, const Place& place, std::string reason) {
  lines.push_back({.verdict = verdict, .place = place, .reason = std::move(reason)});
}

const ConfigsInUse& Inspection::configs_in(const Place& net_dir) {
  const auto [slot, added] = configs_.try_emplace(net_dir.path);
  ConfigsInUse& found = slot->second;
  if (!added) return found;
  found.places = configs_in_runtime_order(real, net_dir).value_or(std::vector<Place>{});
  if (!found.places.empty()) found.doubt = doubt_about_primary(real, found.places);
  for (const Place& config : found.places) {
    const std::string text = real.text_or_empty(config.path);
    if (cni::defect(config.path.name(), text)) continue;
    for (const std::string& plugin : cni::types_in(config.path.name(), text))
      found.calls.emplace(config.path, plugin);
  }
  return found;
}

}  // namespace hosthook
