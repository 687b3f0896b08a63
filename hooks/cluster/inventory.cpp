#include "cluster/inventory.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/coverage.hpp"
#include "cluster/worker.hpp"
#include "node/node.hpp"

namespace hosthook::cluster {
namespace {

/// The DaemonSets that keep one installation up.
struct Keepers {
  std::string name;  ///< As they call it.
  std::vector<Coverage> coverage;
};

Result<Keepers> find_keepers(Session& session, const InstallationIdentity& installation) {
  Keepers keepers{.name = installation.name};
  std::vector<WriterSet> sets;
  for (const DaemonSet& set : TRY(list_daemon_sets(session, installation.pod_namespace))) {
    for (const Installer& installer : set.workload.installers) {
      if (installer.name != installation.name && !installation.aliases.contains(installer.name)) continue;
      keepers.name = installer.name;
      sets.push_back(set.id);
    }
  }
  keepers.coverage = TRY(read_coverage(session, sets));
  return keepers;
}

class Inventory {
 public:
  Inventory(Session& session, const WorkerSettings& worker, Report& report)
      : session_{&session}, worker_{&worker}, report_{&report} {}

  void check(const InstallationIdentity& installation, const NodeInfo& node, NodeRow& row) {
    const Result<Keepers>& keepers = keepers_of(installation);
    const std::string& namespace_name = installation.pod_namespace;
    if (!keepers) {
      // A refusal is only a warning, since status has never needed the right to list DaemonSets.
      if (keepers.error().code == Errc::Unavailable && row.settled()) row.outcome = NodeRow::Outcome::Unknown;
      warn(fmt::format("whether {} still has its DaemonSet is unknown: {}: {}", installation.name,
                       keepers.error().what, keepers.error().cause));
    } else if (keepers->coverage.empty()) {
      flag(installation,
           fmt::format("its DaemonSet is gone: none in {} installs it any more", namespace_name), row);
      advise("To clean every node of " + installation.name, command_to_uninstall(installation));
    } else if (presence_on(keepers->coverage, node.name) != Presence::NoPod) {
      return;
    } else if (!all_complete(keepers->coverage)) {
      warn(
          fmt::format("the DaemonSet of {} does not have every pod that it wants, so hosthook cannot tell "
                      "whether it still selects the nodes that have none",
                      installation.name));
    } else if (const auto kept_away = why_kept_away(keepers->coverage, node)) {
      flag(installation, *kept_away, row);
    } else {
      flag(installation, "its DaemonSet no longer selects this node", row);
      advise("To clean the nodes that " + installation.name + " has left",
             session_->command_line({"prune", keepers->name}, namespace_name));
    }
  }

 private:
  /// With its DaemonSet gone, only the manifest tells what the workers have to mount. Its namespace may be
  /// gone too, so they run in ours.
  [[nodiscard]] std::string command_to_uninstall(const InstallationIdentity& installation) const {
    WorkerSettings worker = *worker_;
    worker.whole_host = false;
    worker.fill_from({.bin_dir = kDefaultBinDir, .net_dir = kDefaultNetDir});
    for (const std::string& dir : installation.directories) {
      if (!is_mounted(worker, HostPath{}.follow(dir))) worker.host_paths.push_back(dir);
    }
    return session_->command_line(with_settings({"uninstall", installation.name}, worker));
  }

  const Result<Keepers>& keepers_of(const InstallationIdentity& installation) {
    const std::tuple key{installation.pod_namespace, installation.name, installation.aliases};
    if (!keepers_.contains(key)) keepers_.emplace(key, find_keepers(*session_, installation));
    return keepers_.at(key);
  }

  static void flag(const InstallationIdentity& installation, std::string reason, NodeRow& row) {
    if (row.outcome == NodeRow::Outcome::Done) row.outcome = NodeRow::Outcome::Attention;
    row.lines.push_back({.verdict = Verdict::Stale,
                         .reason = std::move(reason),
                         .object = Object{.kind = "installation", .name = installation.name}});
  }

  void warn(const std::string& text) {
    if (told_.insert(text).second) report_->warnings.push_back(text);
  }

  void advise(const std::string& purpose, const std::string& command) {
    if (told_.insert(command).second) report_->next.emplace_back(purpose, command);
  }

  Session* session_;
  const WorkerSettings* worker_;
  Report* report_;
  std::map<std::tuple<std::string, std::string, std::set<std::string>>, Result<Keepers>> keepers_;
  std::set<std::string> told_;
};

}  // namespace

void flag_abandoned(Session& session, const std::vector<NodeInfo>& nodes, const WorkerSettings& worker,
                    Report& report) {
  Inventory inventory{session, worker, report};
  std::vector<NodeRow>& rows = report.node_rows();
  if (std::ranges::any_of(rows, [](const NodeRow& row) { return row.old_worker && !row.idle; })) {
    report.warnings.push_back(
        fmt::format("the image {} is too old to list installations, so none was checked against its "
                    "DaemonSet; give a newer --image",
                    worker.image));
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].is_cut_off && rows[index].settled()) rows[index].outcome = NodeRow::Outcome::Unknown;
    for (const InstallationIdentity& installation : rows[index].installations) {
      if (!installation.pod_namespace.empty()) inventory.check(installation, nodes[index], rows[index]);
    }
  }
}

}  // namespace hosthook::cluster
