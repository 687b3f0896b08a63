#include "janitor/events.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"

namespace hosthook::janitor {
namespace {

const char* reason_for(const Report& report) {
  if (report.error) return "CleanupFailed";
  if (report.outcome() != ExitCode::Done) return "NeedsAttention";
  return std::ranges::any_of(report.part<ClusterBody>().nodes, &NodeRow::did_its_task) ? "Cleaned"
                                                                                       : "LeftAlone";
}

/// It names a few nodes. The janitor's log has them all.
std::string message_for(const Sighting& sighting, const Report& report) {
  constexpr std::size_t kMostNodes = 5;
  constexpr std::size_t kLongestCommand = 1000;
  std::string text = fmt::format("The DaemonSet {} no longer runs on some nodes. {}",
                                 sighting.set.full_name(), report.summary());
  std::vector<NodeRow> rows = report.part<ClusterBody>().nodes;
  std::ranges::stable_sort(rows, std::greater{}, &NodeRow::outcome);
  rows.resize(std::min(rows.size(), kMostNodes));
  for (const NodeRow& row : rows) text += fmt::format(". {}: {}", row.node, row.detail);
  for (const auto& [purpose, command] : report.next)
    text += fmt::format(". {}: {}", purpose,
                        command.size() <= kLongestCommand ? command : "see the janitor's log");
  return text;
}

}  // namespace

void record_event(cluster::Session& session, const Sighting& sighting, const Report& report) {
  const std::string name = fmt::format("{}.{:08x}", sighting.object_name(), std::random_device{}());
  const Json about{{"apiVersion", "v1"},
                   {"kind", "ConfigMap"},
                   {"namespace", session.options.namespace_name},
                   {"name", sighting.object_name()}};
  const std::string now = utc_now();
  const Json event{{"apiVersion", "v1"},
                   {"kind", "Event"},
                   {"metadata", cluster::metadata_for(name, "janitor-event", sighting.footprint.name)},
                   {"involvedObject", about},
                   {"type", report.outcome() == ExitCode::Done ? "Normal" : "Warning"},
                   {"reason", reason_for(report)},
                   {"message", message_for(sighting, report)},
                   {"source", {{"component", "hosthook-janitor"}}},
                   {"firstTimestamp", now},
                   {"lastTimestamp", now},
                   {"count", 1}};
  if (const auto made = session.api.create(session.core("events"), event); !made) log::error(made.error());
}

}  // namespace hosthook::janitor
