#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan_neighbours.hpp"
#include "kinds/chain/plan_plugin.hpp"
#include "kinds/chain/plan_targets.hpp"
#include "plan/advice.hpp"
#include "plan/claims.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

/// One of the entries that an installation wants chained.
struct WantedEntry {
  std::string type;
  std::optional<Unrunnable> unrunnable;
};

void check_entry(Inspection& inspection, const ConfigsInUse& configs, const Place& config,
                 const WantedEntry& entry) {
  const bool is_chained = configs.calls.contains({config.path, entry.type});
  if (entry.unrunnable) {
    inspection.lines.push_back(entry.unrunnable->line_for(config, is_chained));
  } else if (is_chained) {
    inspection.say(Verdict::Ok, config, "calls " + entry.type);
  } else {
    const char* which =
        config.path == configs.places.front().path ? "the config that the runtime uses" : "it";
    const auto spot = spot_for(inspection.real, config);
    inspection.say(
        Verdict::Missing, config,
        fmt::format("{} does not call {}; {}", which, entry.type,
                    spot ? "install adds the entry" : "install cannot chain it: " + spot.error().cause));
  }
}

void check_every_config(Inspection& inspection, const ConfigsInUse& configs,
                        const std::vector<WantedEntry>& entries) {
  const Neighbours neighbours{inspection.real, configs.places};
  for (const Place& config : configs.places) {
    if (const auto why = neighbours.reason_to_pass_over(config)) {
      inspection.say(neighbours.verdict_on_passing_over(config), config, "not chained: " + *why);
      continue;
    }
    const std::vector<Place> delegates = neighbours.delegates_of(config);
    for (const WantedEntry& entry : entries) {
      const auto calls_it = [&](const Place& each) {
        return configs.calls.contains({each.path, entry.type});
      };
      if (neighbours.wraps_a_call_of(config, entry.type) || std::ranges::any_of(delegates, calls_it)) {
        inspection.say(Verdict::Ok, config, "hands pods to a network that calls " + entry.type);
      } else {
        check_entry(inspection, configs, config, entry);
      }
    }
  }
}

void check_entries(Inspection& inspection, const Manifest& manifest) {
  Forecast with_its_bin_dir{*inspection.survey};
  with_its_bin_dir.bin_dir = manifest.bin_dir.path;
  std::vector<WantedEntry> entries;
  for (const ChainEntry& entry : manifest.chain)
    entries.push_back(
        {.type = entry.type, .unrunnable = why_plugin_cannot_run(with_its_bin_dir, entry.type)});

  const ConfigsInUse& configs = inspection.configs_in(manifest.net_dir);
  if (manifest.chain_into == ChainInto::All && !configs.places.empty())
    return check_every_config(inspection, configs, entries);
  for (const WantedEntry& entry : entries) {
    if (configs.places.empty()) {
      inspection.say(Verdict::Missing, manifest.net_dir, "no config is there to call " + entry.type);
    } else if (configs.doubt) {
      inspection.say(Verdict::Unknown, configs.places.front(), *configs.doubt);
    } else {
      check_entry(inspection, configs, configs.places.front(), entry);
    }
  }
}

/// The text of a config that the installation placed, without the entries that hosthook chained. Null if the
/// config is somebody else's.
const std::string* own_text_of(const Inspection& inspection, const Place& config) {
  const auto list = inspection.bare.lists.find(config.path);
  const bool converted =
      list != inspection.bare.lists.end() && list->second.state == ChainedList::State::Converted;
  const Place place = converted ? list->second.single.value_or(config) : config;
  const Manifest& manifest = *inspection.manifest;
  const auto* text = inspection.bare.text(place.path);
  const bool is_ours =
      manifest.files.contains(place.path) && !inspection.survey->doubt(manifest.name, place) &&
      standing_of(inspection.bare, inspection.survey->stored.ledger, place.path) == Standing::Ours;
  return is_ours && text != nullptr && *text ? &**text : nullptr;
}

/// Only the config that the runtime uses fails every pod, so for the others this is a warning.
void check_called_plugins(Inspection& inspection, const Manifest& manifest) {
  if (inspection.survey->doubt_about_base(manifest.name, manifest.bin_dir.path)) return;
  Forecast with_its_bin_dir{*inspection.survey};
  with_its_bin_dir.bin_dir = manifest.bin_dir.path;
  const ConfigsInUse& configs = inspection.configs_in(manifest.net_dir);
  for (const Place& config : configs.places) {
    const std::string* text = own_text_of(inspection, config);
    if (text == nullptr) continue;
    const bool is_in_use = config.path == configs.places.front().path && !configs.doubt;
    for (const Unrunnable& plugin : unrunnable_plugins_of(with_its_bin_dir, *text)) {
      if (is_in_use) {
        inspection.lines.push_back(plugin.line_for(config, true));
      } else {
        inspection.warnings.push_back(
            fmt::format("{} would fail the pods that use it: {}", config.given.str(), plugin.why));
      }
    }
  }
}

}  // namespace

void ChainKind::check(Inspection& inspection) {
  const Manifest& manifest = *inspection.manifest;
  for (const auto& [path, config] : manifest.chained) {
    const ChainedList& list = inspection.bare.lists.at(path);
    if (list.state == ChainedList::State::Unreadable)
      inspection.say(Verdict::Unknown, config.place, list.why);
    for (const ChainEntry& entry : config.entries) {
      if (const auto missing = missing_plugin(inspection.real, manifest.bin_dir.path, entry.json))
        inspection.warnings.push_back(
            fmt::format("{} fails every pod: {}", config.place.given.str(), *missing));
    }
  }
  if (!manifest.chain.empty()) check_entries(inspection, manifest);
  if (inspection.checks_called_plugins) check_called_plugins(inspection, manifest);
  std::ranges::move(
      warnings_of_order(inspection.real, manifest, inspection.configs_in(manifest.net_dir).places),
      std::back_inserter(inspection.warnings));
}

}  // namespace hosthook
