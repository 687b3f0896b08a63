#include <algorithm>

#include <fmt/format.h>

#include "commands/command_line.hpp"
#include "commands/commands.hpp"
#include "commands/names.hpp"
#include "observe/surveyor.hpp"
#include "plan/advice.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

void advise(const Manifest& manifest, const NodeFlags& flags, Report& report) {
  if (manifest.phase != Phase::Installed) {
    report.next.emplace_back(manifest.phase == Phase::Installing
                                 ? "An install was interrupted. Run it again, or undo it"
                                 : "To finish the uninstall",
                             command_line(flags, {"uninstall", manifest.name}));
  } else if (manifest.package) {
    // An install by hand would take the installation away from its package.
    report.next.emplace_back("To repair " + manifest.name, "reinstall " + describe(*manifest.package));
  }
}

/// An installation may have been told other directories than those that the runtime reads.
void warn_of_unread_dirs(const Node& node, const Manifest& manifest, Report& report) {
  std::vector nets = node.dirs.other_nets;
  nets.push_back(node.dirs.net);
  for (const auto& [name, dir, read] : {std::tuple{"cni-bin-dir", manifest.bin_dir, node.dirs.searched},
                                        std::tuple{"cni-net-dir", manifest.net_dir, nets}}) {
    const Setting& setting = *std::ranges::find(node.settings, name, &Setting::name);
    const bool is_read = std::ranges::count(read, dir.path, &Place::path) != 0 ||
                         std::ranges::count(read, dir.given, &Place::given) != 0;
    if (!setting.discovered || is_read || std::ranges::count(manifest.places(), dir.path, &Place::base) == 0)
      continue;
    report.warnings.push_back(fmt::format("{} is installed in {}, but the node uses {} (from {})",
                                          manifest.name, dir.given.str(), setting.value, setting.source));
  }
}

/// Configs in a directory that the runtime does not read have no effect.
void check_that_configs_are_read(const NodeDirs& dirs, const Manifest& manifest, InstallationStatus& status) {
  const Place& own = manifest.net_dir;
  const auto is_own = [&](const Place& read) { return read.path == own.path || read.given == own.given; };
  if (!dirs.runtimes_net || is_own(*dirs.runtimes_net) || std::ranges::any_of(dirs.other_nets, is_own))
    return;
  if (std::ranges::count(manifest.places(), own.path, &Place::base) == 0) return;
  status.attention = true;
  status.lines.push_back(
      {.verdict = Verdict::Blocked,
       .place = own,
       .reason = fmt::format("this node's runtime reads {} instead, so the configs here have "
                             "no effect; install into that directory",
                             dirs.runtimes_net->given.str())});
}

Report report_on(const Survey& seen, const std::vector<std::string>& names, const NodeFlags& flags) {
  Report report;
  if (!seen.stored.set_aside.empty() || !seen.stored.unreadable_set_aside.empty())
    report.next = {{"To list the files that are set aside", command_line(flags, {"restore"})}};
  auto& installations = report.body.emplace<StatusBody>().installations;
  Inspection inspection{seen};
  for (const std::string& name : names) {
    const Manifest& manifest = seen.stored.ledger.at(name);
    if (installations.emplace_back(inspection.inspect(manifest)).attention) advise(manifest, flags, report);
    check_that_configs_are_read(seen.dirs, manifest, installations.back());
  }
  report.warnings = std::move(inspection.warnings);
  return report;
}

}  // namespace

Report status(const RunOptions& options, const std::string& name) {
  return run_command(options, "status", name, [&](Driver& driver) -> Result<> {
    if (!name.empty()) TRY(check_name(name));
    return driver.converge(StateLock::Mode::Read, [&](StoredState stored) -> Result<Planned> {
      Focus focus;
      const std::string wanted = name_on_node(stored.ledger, name);
      for (const auto& [installed, manifest] : stored.ledger) {
        if (name.empty() || wanted == installed) focus.names.push_back(installed);
      }
      const Survey seen = TRY(survey(*driver.node, std::move(stored), focus, {}));
      Planned planned{.report = report_on(seen, focus.names, options.node)};
      for (const std::string& each : focus.names)
        warn_of_unread_dirs(*driver.node, seen.stored.ledger.at(each), planned.report);
      if (focus.names.empty())
        planned.report.note =
            name.empty() ? "nothing is installed" : "not installed" + others_in(seen.stored.ledger);
      return planned;
    });
  });
}

}  // namespace hosthook
