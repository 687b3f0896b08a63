#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan_neighbours.hpp"
#include "kinds/chain/plan_plugin.hpp"
#include "plan/advice.hpp"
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
    const char* which = config.path == configs.places.front().path ? "the primary config" : "it";
    inspection.say(Verdict::Missing, config,
                   fmt::format("{} does not call {}; install chains it", which, entry.type));
  }
}

void check_every_config(Inspection& inspection, const ConfigsInUse& configs,
                        const std::vector<WantedEntry>& entries) {
  const Neighbours neighbours{inspection.real, configs.places};
  for (const Place& config : configs.places) {
    if (const auto why = neighbours.reason_to_pass_over(config)) {
      inspection.say(Verdict::Skipped, config, "not chained: " + *why);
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
  std::ranges::move(
      warnings_of_order(inspection.real, manifest, inspection.configs_in(manifest.net_dir).places),
      std::back_inserter(inspection.warnings));
}

}  // namespace hosthook
