#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cni/config.hpp"
#include "commands/install.hpp"
#include "host/mounts.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

using namespace std::chrono_literals;

/// containerd stops no pod while it has no config. This one releases nothing, and cannot fail.
constexpr const char* kStandIn = "hosthook-reset";
constexpr const char* kStandInRecipe = R"(apiVersion: hosthook/v1
files:
  - path: ${hostCNINetDir}/00-00-hosthook-reset.conflist
    content: '{"cniVersion": "0.3.1", "name": "hosthook-reset", "plugins": [{"type": "loopback"}]}'
)";

/// Plans one wave, with the containers that have no sandbox in the host network's.
std::vector<Line> plan_wave(const Pass& pass, const Census::Holder& holder, bool host_network, Plan& plan) {
  // A hung call in the first wave must leave time for the second.
  RemovePods removal{.runtime = holder.runtime,
                     .grace = pass.request->grace,
                     .timeout = host_network ? pass.deadline.left() : pass.deadline.left() * 2 / 3};
  std::vector<Line> lines;
  for (const cri::Sandbox& sandbox : holder.listing.sandboxes) {
    if (sandbox.host_network != host_network) continue;
    removal.pods.sandboxes.push_back(sandbox);
    lines.push_back({.verdict = Verdict::Removed, .object = sandbox.object()});
  }
  if (host_network) removal.pods.strays = holder.listing.strays;
  for (const cri::Container& stray : removal.pods.strays)
    lines.push_back({.verdict = Verdict::Removed, .object = stray.object()});
  plan.push_back({std::move(removal)});
  return lines;
}

/// Leaves in `holder` the sandboxes of this wave that did not go, and tells whether there are any.
bool remove_wave(Pass& pass, Census::Holder& holder, bool host_network) {
  Plan plan;
  std::vector<Line> lines = plan_wave(pass, holder, host_network, plan);
  const std::set<Object> gone = pass.carry_out(plan, std::move(lines));
  std::erase_if(holder.listing.sandboxes,
                [&](const cri::Sandbox& sandbox) { return gone.contains(sandbox.object()); });
  return !pass.options.dry_run &&
         std::ranges::count(holder.listing.sandboxes, host_network, &cri::Sandbox::host_network) != 0;
}

bool lacks_config(const Node& node, const cri::Runtime& runtime) {
  const auto names = node.root.list(node.dirs.net.path);
  return (names && std::ranges::none_of(*names, cni::is_config_name)) ||
         !runtime.network_fault(kBriefly).value_or("").empty();
}

bool place_stand_in(Pass& pass, const cri::Runtime& runtime) {
  const bool placed = pass.attempt([](Driver& driver) -> Result<> {
    const Payload payload = TRY(make_payload(kStandInRecipe, kStandIn, driver.node->dirs, false));
    return driver.converge(StateLock::Mode::Create, [&](StoredState stored) {
      return observe_and_plan_install(*driver.node, std::move(stored), payload, kStandIn, {});
    });
  });
  if (!placed) return false;
  const Deadline loaded{std::min<Duration>(pass.deadline.left() / 4, 5s)};
  while (!loaded.passed() && !runtime.network_fault(loaded.left()).value_or("").empty()) loaded.sleep(20ms);
  return true;
}

/// The named network namespaces of containers.
Result<std::vector<HostPath>> container_namespaces(const Root& root) {
  std::vector<HostPath> found;
  for (const auto& [path, type, id, source] : TRY(list_mounts(root))) {
    const bool by_a_runtime = path.name().starts_with("cni-") || name_matches("*-*-*-*-*", path.name());
    if (type == "nsfs" && path.parent().name() == "netns" && by_a_runtime) found.push_back(path);
  }
  return found;
}

}  // namespace

Result<> remove_sandboxes(Pass& pass) {
  Census census = pass.census();
  const bool none_listed = census.sandboxes().empty();
  for (const auto& [runtime, listing] : census.holders) {
    if (!listing.sandboxes.empty() || !listing.strays.empty()) pass.outset->had_pods.insert(runtime.socket());
  }
  for (const auto& [socket, error] : census.silent) {
    pass.report.lines.push_back(
        {.verdict = Verdict::Unknown,
         .place = Place::at(socket),
         .reason = error.cause + "; start or restart that runtime, or name the right one with --cri-socket"});
  }
  // The plugin's own agent is on the host's network, and has to outlive the pods that it serves.
  for (Census::Holder& holder : census.holders) {
    const bool stuck = remove_wave(pass, holder, false) && !pass.deadline.passed();
    if (stuck && lacks_config(*pass.node, holder.runtime) && place_stand_in(pass, holder.runtime))
      remove_wave(pass, holder, false);
    remove_wave(pass, holder, true);
  }
  pass.uninstall(kStandIn);  // A killed run's too.

  // With no runtime to ask, only the namespaces tell that containers are left.
  if (!pass.options.dry_run || !none_listed) return {};
  for (const HostPath& path : TRY(container_namespaces(pass.node->root))) {
    pass.report.lines.push_back(
        {.verdict = Verdict::Unknown,
         .place = Place::at(path),
         .reason =
             "the network namespace of a container that no runtime lists; start the runtime, or if it is "
             "unused: " +
             shell_line({"ip", "netns", "delete", path.name()})});
  }
  return {};
}

std::string needed_by_pods(const Pass& pass) {
  const Census census = pass.census();
  if (!census.silent.empty())
    return "it stays for now, since there may still be pods in the runtime at " +
           census.silent.begin()->first.str();
  const auto count = std::ranges::count(census.sandboxes(), false, &cri::Sandbox::host_network);
  if (count > 0)
    return fmt::format("it stays while the node still has {}",
                       counted(static_cast<std::size_t>(count), "pod"));
  const bool unexplained =
      census.holders.empty() &&
      !container_namespaces(pass.node->root).map(&std::vector<HostPath>::empty).value_or(false);
  return unexplained ? "it stays for now, since containers may remain and no runtime answers" : "";
}

}  // namespace hosthook::reset
