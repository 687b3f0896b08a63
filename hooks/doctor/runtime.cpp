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
  const Survey& survey = exam.evidence->survey;
  const Primary primary = primary_after(Forecast{survey}, survey.dirs.net);
  for (const auto& [socket, fault] : exam.evidence->network_faults) {
    if (!fault) {
      exam.report(Verdict::Unknown, Place::at(socket), fault.error().cause, "unknown",
                  "start or restart that runtime, or name the right one with --cri-socket");
    } else if (!fault->empty() && primary.config && primary.problem.empty()) {
      exam.report(Verdict::Stale, Place::at(socket),
                  "beside the valid " + primary.config->str() + ", the runtime says " + *fault,
                  "new pods cannot start",
                  "restart the runtime; it stops watching a net dir that is deleted and made again");
    }
  }
}

}  // namespace hosthook::doctor
