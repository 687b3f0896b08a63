// Whether the runtime has a network at all, and whether that is the one that the node is meant to have.
// No repair is safe here, so these are only reported.

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "doctor/checks.hpp"
#include "doctor/faults.hpp"
#include "doctor/in_use.hpp"

namespace hosthook::doctor {
namespace {

Finding stops_every_pod(std::string fix) {
  return {.effect = "new pods cannot start", .fix = std::move(fix), .harm = Harm::NoPods};
}

/// A node with no kubelet, such as one that has been reset, needs no network.
void check_for_no_network(Examination& exam) {
  const Evidence& evidence = *exam.evidence;
  const bool fix_takes_the_last = evidence.request.fix && has_a_network(Forecast{evidence.survey});
  if (!evidence.sign_of_kubelet && !fix_takes_the_last) return;
  const char* lack =
      configs_of(exam.draft).empty() ? "it has no config" : "its only config is for the loopback";
  exam.report(
      Verdict::Missing, evidence.survey.dirs.net,
      evidence.sign_of_kubelet ? fmt::format("{}, although {}", lack, *evidence.sign_of_kubelet) : lack,
      stops_every_pod("install a pod network; if one is installed, see why its pod on this node has "
                      "written no config here"));
}

void check_for_hidden_networks(Examination& exam, const std::vector<Config>& used) {
  const Config& primary = used.front();
  if (problem_with(exam.draft, primary.place)) return;  // No pod starts with it at all, which is reported.
  // Multus calls further networks for the pods that ask for them, and those keep their configs here too.
  if (primary.needs.wraps && std::ranges::none_of(used, &Config::is_sample)) return;
  for (const Config& config : configs_of(exam.draft)) {
    const Recipe* product = running_network_of(*exam.evidence, config);
    const auto is_called = [&](const GeneratedRule& rule) {
      return !rule.signature.empty() && std::ranges::any_of(used, [&](const Config& each) {
        return cni::bears(each.text, rule.signature);
      });
    };
    const auto borrows_its_agent = [&](const auto& item) {
      return item.second == product->name && name_matches(item.first, primary.place.path.name());
    };
    if (product == nullptr || std::ranges::any_of(product->generated, is_called) ||
        std::ranges::any_of(cni::plugin_facts().borrowed_agents, borrows_its_agent))
      continue;
    exam.report(Verdict::Stale, primary.place,
                fmt::format("it hides {}, the config of the running {}, and does not call it",
                            config.place.given.str(), product->name),
                {.effect = fmt::format("new pods start without {}", product->name),
                 .fix = fmt::format(
                     "if pods should use {}, move this config away and restart them; if not, remove {}",
                     product->name, product->name),
                 .harm = config.needs.wraps ? Harm::None : Harm::NoTraffic});
    return;
  }
}

/// containerd runs this plugin for every pod, although no config names it.
void check_loopback_plugin(Examination& exam) {
  const Evidence& evidence = *exam.evidence;
  const NodeDirs& dirs = evidence.survey.dirs;
  if (!evidence.services.runs_loopback_plugin || !dirs.sees_every_bin_dir || !evidence.agents.visible) return;
  for (const std::string& plugin : cni::plugin_facts().called_for_every_pod) {
    const auto fault = plugin_fault(evidence, {}, plugin);
    if (!fault || !fault->certain) continue;
    exam.report(Verdict::Missing, dirs.bin / plugin, "when containerd starts any pod, " + fault->evidence,
                stops_every_pod(fault->remedy));
  }
}

}  // namespace

void check_primary(Examination& exam) {
  const NodeDirs& dirs = exam.evidence->survey.dirs;
  if (!has_a_network(exam.draft)) return check_for_no_network(exam);
  const std::vector<Config> used = configs_in_use(exam.draft);
  if (!dirs.default_network.empty() && used.front().needs.network != dirs.default_network) {
    return exam.report(
        Verdict::Missing, dirs.net,
        fmt::format("CRI-O's default network is {}, and no config has that name", dirs.default_network),
        stops_every_pod("install that network, or change cni_default_network in CRI-O's config"));
  }
  if (std::ranges::all_of(used,
                          [&](const Config& each) { return is_only_loopback(exam.draft, each.place); })) {
    return exam.report(Verdict::Stale, used.front().place,
                       "it sorts before the node's network, and gives a pod nothing but its loopback",
                       stops_every_pod("give it a name that sorts last, such as 99-loopback.conf"));
  }
  check_for_hidden_networks(exam, used);
  check_loopback_plugin(exam);
}

}  // namespace hosthook::doctor
