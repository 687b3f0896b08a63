// Bridges that an earlier network has left. Pods may still be attached to them, so they are only reported.

#include <ranges>

#include <fmt/format.h>

#include "base/text.hpp"
#include "doctor/checks.hpp"
#include "doctor/in_use.hpp"

namespace hosthook::doctor {
namespace {

void report_bridge(Examination& exam, const std::string& bridge, std::string evidence, Harm harm) {
  exam.report(Verdict::Stale, {}, std::move(evidence),
              {.effect = harm == Harm::NoPods ? "the bridge plugin refuses it, so new pods cannot start"
                                              : "new pods start, but get no traffic",
               .fix = fmt::format("if an earlier pod network left this bridge, run {}, and then restart the "
                                  "pods that were attached to it",
                                  shell_line({"ip", "link", "delete", bridge})),
               .harm = harm});
  exam.findings.back().object = {.kind = "link", .name = bridge};
}

void check_address(Examination& exam, const net::Bridges& bridges, const cni::Addressing& addressing) {
  const auto found = bridges.addresses.find(addressing.bridge);
  if (found == bridges.addresses.end()) return;
  const auto wanted = addressing.needs_instead_of(found->second);
  if (!wanted) return;
  const auto& [address, length] = found->second;
  report_bridge(exam, addressing.bridge,
                fmt::format("it has the address {}/{}, but the config in use needs it to have {}/{}",
                            address.str(), length, wanted->gateway.str(), wanted->subnet.length),
                Harm::NoPods);
}

/// A route wins over the bridge's own if it is for less than the whole subnet, or if it is there first.
void check_routes(Examination& exam, const net::Bridges& bridges, const std::string& own,
                  const Subnet& subnet) {
  bool own_comes_first = false;
  for (const auto& [destination, bridge] : bridges.routes) {
    if (destination.length < subnet.length || !subnet.contains(destination.first)) continue;
    const bool whole = destination.length == subnet.length;
    own_comes_first = own_comes_first || (whole && bridge == own);
    if (bridge == own || (whole && own_comes_first)) continue;
    return report_bridge(
        exam, bridge,
        fmt::format("its route to {} takes the traffic for the pods on {}", destination.str(), own),
        Harm::NoTraffic);
  }
}

}  // namespace

void check_bridges(Examination& exam) {
  const auto& bridges = exam.evidence->bridges;
  if (!bridges) return;
  if (!*bridges) {
    exam.unknown({}, bridges->error().what + ": " + bridges->error().cause);
    exam.findings.back().object = {.kind = "network", .name = "of this node"};
    return;
  }
  for (const cni::Addressing& addressing : addressing_of(*exam.evidence, configs_in_use(exam.draft))) {
    if (addressing.bridge.empty()) continue;
    check_address(exam, **bridges, addressing);
    for (const cni::AddressRange& range : addressing.range_sets | std::views::join)
      check_routes(exam, **bridges, addressing.bridge, range.subnet);
  }
}

}  // namespace hosthook::doctor
