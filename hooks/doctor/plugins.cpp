// Whether a plugin is where the runtime looks, can run, and knows its config's version of CNI.

#include "cni/plugins.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "doctor/checks.hpp"
#include "doctor/faults.hpp"
#include "doctor/in_use.hpp"
#include "host/executable.hpp"
#include "host/process.hpp"

namespace hosthook::doctor {
namespace {

constexpr Duration kPluginDeadline = std::chrono::seconds{2};

/// Where one of a config's plugins is looked for, in order.
std::vector<HostPath> paths_for(const std::string& plugin, const cni::Needs& needs, const NodeDirs& dirs) {
  std::vector<HostPath> paths;
  for (const HostPath& dir : needs.dirs_for(plugin)) paths.push_back(dir / plugin);
  for (const Place& dir : dirs.searched) paths.push_back(dir.path / plugin);
  return paths;
}

bool is_there(const Evidence& evidence, const HostPath& path) {
  const auto seen = evidence.plugins.find(path);
  return seen != evidence.plugins.end() && seen->second.is_there.value_or(false);
}

/// The file that is run for a plugin.
std::optional<HostPath> file_of(const Evidence& evidence, const cni::Needs& needs,
                                const std::string& plugin) {
  for (const HostPath& path : paths_for(plugin, needs, evidence.survey.dirs)) {
    if (is_there(evidence, path)) return path;
  }
  return std::nullopt;
}

void look_at(const Root& root, const HostPath& path, Evidence& evidence) {
  if (evidence.plugins.contains(path)) return;
  SeenPlugin& seen = evidence.plugins[path];
  seen.is_there = root.kind_of(path).map([](auto kind) { return kind == FileType::File; });
  if (seen.is_there != true) return;
  const auto defect = why_it_cannot_run(root, path);
  if (!defect) seen.is_there = Failure{defect.error()};
  seen.defect = defect.value_or(std::nullopt);
}

/// It is asked as a runtime asks it. Old plugins want the other variables too, whatever their values.
std::set<std::string> ask_for_versions(const Root& root, const HostPath& plugin) {
  const process::Call call{.words = {plugin.str()},
                           .input = R"({"cniVersion":"1.0.0"})",
                           .environment = {{"CNI_COMMAND", "VERSION"},
                                           {"CNI_CONTAINERID", ""},
                                           {"CNI_NETNS", "none"},
                                           {"CNI_IFNAME", "none"},
                                           {"CNI_PATH", "none"}},
                           .confined = true};
  const auto finished = process::run(root, call, Deadline{kPluginDeadline});
  return finished && finished->status == 0 ? cni::versions_in_reply(finished->out) : std::set<std::string>{};
}

std::string how_to_replace(const std::string& plugin) {
  return fmt::format("install {} again, as a program that this node can run", plugin);
}

Fault absence_of(const Evidence& evidence, const std::string& plugin) {
  const std::string bin_dir = evidence.survey.dirs.bin.given.str();
  Fault fault{.evidence = fmt::format("it calls {}, which is not in {}", plugin, bin_dir), .of_binary = true};
  const std::vector<HostPath>& usual = cni::plugin_facts().usual_bin_dirs;
  const auto other =
      std::ranges::find_if(usual, [&](const HostPath& dir) { return is_there(evidence, dir / plugin); });
  if (other != usual.end()) {
    fault.evidence += fmt::format(" but in {}, where the runtime does not look", other->str());
    fault.remedy = fmt::format("have its installer put it in {}, or add {} to the runtime's bin dirs",
                               bin_dir, other->str());
  } else if (cni::plugin_facts().reference.contains(plugin)) {
    fault.remedy =
        fmt::format("install the CNI reference plugins, of which {} is one, in {}", plugin, bin_dir);
  }
  return fault;
}

}  // namespace

void gather_plugins(const Node& node, const cni::Needs& needs, Evidence& evidence) {
  for (const std::string& plugin : needs.plugins) {
    for (const HostPath& path : paths_for(plugin, needs, node.dirs)) look_at(node.root, path, evidence);
    if (file_of(evidence, needs, plugin)) continue;
    for (const HostPath& dir : cni::plugin_facts().usual_bin_dirs) look_at(node.root, dir / plugin, evidence);
  }
}

void gather_spare_plugins(const Node& node, Evidence& evidence) {
  for (const std::string& plugin : cni::plugin_facts().reference) {
    for (const HostPath& path : paths_for(plugin, {}, node.dirs)) look_at(node.root, path, evidence);
  }
}

void gather_versions(const Node& node, PluginVersions& asked, Evidence& evidence) {
  // Under another root, a plugin would lack the node's /proc and /dev. A probe pod runs it there instead.
  if (!node.root.is_own()) return;
  std::map<HostPath, std::future<std::set<std::string>>> replies;
  for (const Config& config : configs_in_use(Forecast{evidence.survey})) {
    for (const std::string& plugin : cni::versions_in(config.place.path.name(), config.text).plugins) {
      const auto file = file_of(evidence, config.needs, plugin);
      if (!file || evidence.plugins.at(*file).defect || asked.contains(*file) || replies.contains(*file))
        continue;
      replies[*file] = std::async(std::launch::async, ask_for_versions, std::cref(node.root), *file);
    }
  }
  for (auto& [file, reply] : replies) asked[file] = reply.get();
  evidence.versions = asked;
}

std::optional<Fault> plugin_fault(const Evidence& evidence, const cni::Needs& needs,
                                  const std::string& plugin) {
  std::optional<Fault> doubt;
  for (const HostPath& path : paths_for(plugin, needs, evidence.survey.dirs)) {
    if (const auto why = evidence.survey.missing_disk(path)) return Fault{.evidence = *why, .certain = false};
    const auto& [found, defect] = evidence.plugins.at(path);
    if (!found) doubt = Fault::unreadable(found.error());
    if (found != true) continue;
    if (!defect) return std::nullopt;
    return Fault{.evidence = fmt::format("it calls {}, but {} {}", plugin, path.str(), *defect),
                 .remedy = how_to_replace(plugin)};
  }
  return doubt ? doubt : absence_of(evidence, plugin);
}

std::optional<Fault> version_fault(const Evidence& evidence, const std::string& name,
                                   const std::string& text) {
  const cni::Versions versions = cni::versions_in(name, text);
  const cni::Needs needs = cni::needs_of(text);
  for (const std::string& plugin : versions.plugins) {
    const auto known = evidence.versions.find(file_of(evidence, needs, plugin).value_or(HostPath{}));
    if (known == evidence.versions.end() || known->second.empty() || versions.offered.empty()) continue;
    if (std::ranges::find_first_of(versions.offered, known->second) != versions.offered.end()) continue;
    return Fault{
        .evidence =
            fmt::format("it is written for CNI {}, but {} knows only {}", fmt::join(versions.offered, " or "),
                        known->first.str(), fmt::join(known->second, ", ")),
        .remedy = fmt::format("install a newer {}, or give the config a cniVersion that it knows", plugin)};
  }
  return std::nullopt;
}

void check_spare_plugins(Examination& exam, const std::set<std::string>& called) {
  const cni::PluginFacts& facts = cni::plugin_facts();
  for (const std::string& plugin : facts.reference) {
    const auto file = file_of(*exam.evidence, {}, plugin);
    if (!file || called.contains(plugin) || facts.called_for_every_pod.contains(plugin)) continue;
    const auto& defect = exam.evidence->plugins.at(*file).defect;
    if (!defect) continue;
    exam.report(Verdict::Stale, Place::at(*file), "it " + *defect,
                {.effect = "none now, since no config here calls it, but any network that does would fail",
                 .fix = how_to_replace(plugin)});
  }
}

}  // namespace hosthook::doctor
