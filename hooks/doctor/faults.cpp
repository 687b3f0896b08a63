#include "doctor/faults.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hosthook::doctor {
namespace {

std::optional<Fault> kubeconfig_fault(const Evidence& evidence, const std::string& kubeconfig) {
  const HostPath path = evidence.survey.dirs.net.given.follow(kubeconfig);
  const auto& [state, detail] = evidence.kubeconfigs.at(path);
  if (!state) return Fault::unreadable(state.error());
  if (*state == Credential::Missing)
    return Fault{.evidence = fmt::format("it names the kubeconfig {}, which is missing", path.str())};
  if (*state == Credential::Rejected)
    return Fault{.evidence = fmt::format("{} rejects the credential in {}", detail, path.str())};
  return std::nullopt;
}

/// A delegate that is named without a path may be an object in the cluster, so only a path can be missing.
std::optional<Fault> delegate_fault(const Evidence& evidence, const cni::Needs& needs, const HostPath& path) {
  const Survey& survey = evidence.survey;
  if (!needs.delegated.contains(path.name()) || evidence.existing_delegates.contains(path) ||
      survey.disk.texts.contains(survey.dirs.net.path / path.name()))
    return std::nullopt;
  return Fault{
      .evidence = fmt::format("it hands pods to the config {}, which is gone", path.name()),
      .remedy = "put that config back, or install a network and then restart Multus's pod on this node"};
}

/// `optional_plugin` is one that the network could do without, or empty.
std::optional<Fault> worst_fault(const Evidence& evidence, const cni::Needs& needs,
                                 const std::string& optional_plugin) {
  std::vector<Fault> faults;
  const auto add = [&](std::optional<Fault> fault) {
    if (fault) faults.push_back(*std::move(fault));
  };
  for (const std::string& kubeconfig : needs.kubeconfigs) add(kubeconfig_fault(evidence, kubeconfig));
  for (const std::string& plugin : needs.certain) add(plugin_fault(evidence, needs, plugin));
  for (const std::string& plugin : needs.certain)
    add(agent_fault(evidence, needs, plugin, plugin == optional_plugin));
  for (const HostPath& path : needs.paths) add(delegate_fault(evidence, needs, path));
  if (faults.empty()) return std::nullopt;
  const auto hopeless = std::ranges::find_if(faults, [](const Fault& fault) { return fault.remedy.empty(); });
  return hopeless != faults.end() ? *hopeless : faults.front();
}

}  // namespace

std::optional<Fault> fault_of(const Evidence& evidence, const std::string& name, const std::string& text) {
  const cni::Needs needs = cni::needs_of(text);
  const std::vector<std::string> types = cni::types_in(name, text);
  auto fault = worst_fault(evidence, needs, needs.wraps && !types.empty() ? types.front() : "");
  return fault ? fault : version_fault(evidence, name, text);
}

std::optional<Fault> fault_of_entry(const Evidence& evidence, const std::string& text) {
  return worst_fault(evidence, cni::needs_of(text), cni::types_in("entry.conf", text).front());
}

}  // namespace hosthook::doctor
