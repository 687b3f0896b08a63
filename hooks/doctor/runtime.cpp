// What the runtime says of its network, and what its own config names that is not there.

#include <algorithm>

#include "doctor/checks.hpp"
#include "node/pods.hpp"

namespace hosthook::doctor {

std::map<HostPath, Result<std::string>> ask_runtimes(const Node& node) {
  const Census census = take_census(node, kBriefly);
  std::map<HostPath, Result<std::string>> faults;
  for (const auto& [socket, error] : census.silent) faults.emplace(socket, Failure{error});
  for (const auto& [runtime, listing] : census.holders) {
    const bool idle = listing.sandboxes.empty() &&
                      (!census.sandboxes().empty() || runtime.socket() != node.runtime_sockets.front());
    if (idle) continue;
    // A runtime takes a moment to load a config that was just written.
    auto fault = runtime.network_fault(kBriefly);
    for (const Deadline deadline{Duration{1000}}; fault && !fault->empty() && !deadline.passed();) {
      deadline.sleep(Duration{100});
      fault = runtime.network_fault(kBriefly);
    }
    faults.emplace(runtime.socket(), std::move(fault));
  }
  return faults;
}

void check_runtime(Examination& exam) {
  const Evidence& evidence = *exam.evidence;
  const Primary primary = primary_after(Forecast{evidence.survey}, evidence.survey.dirs.net);
  for (const auto& [socket, fault] : evidence.network_faults) {
    if (!fault) {
      exam.report(Verdict::Unknown, Place::at(socket), fault.error().cause,
                  {.effect = "unknown",
                   .fix = "start or restart that runtime, or name the right one with --cri-socket",
                   .harm = Harm::Unknown});
    } else if (!fault->empty() && primary.config && primary.problem.empty()) {
      exam.report(Verdict::Stale, Place::at(socket),
                  "beside the valid " + primary.config->str() + ", the runtime says " + *fault,
                  {.effect = "new pods cannot start",
                   .fix = "restart the runtime; it stops watching a net dir that is deleted and made again",
                   .harm = Harm::NoPods});
    }
  }
  const bool runs =
      std::ranges::any_of(evidence.network_faults, [](const auto& each) { return each.second.has_value(); });
  for (const auto& [file, fault, only_at_start] : evidence.services.faults) {
    const bool harmless_for_now = only_at_start && runs;
    exam.report(Verdict::Stale, Place::at(file), fault,
                {.effect = harmless_for_now ? "none now, but the runtime will not start again"
                                            : "new pods cannot start",
                 .fix = "put back what is missing, or take it out of this file and restart the runtime",
                 .harm = harmless_for_now ? Harm::None : Harm::NoPods});
  }
}

}  // namespace hosthook::doctor
