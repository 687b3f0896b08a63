#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cluster/commands.hpp"

/// The janitor, which `cluster watch` runs. It cleans a node once a DaemonSet that it saw there has left it,
/// however that came about. docs/janitor.md gives its rules.
namespace hosthook::janitor {

struct Request {
  std::vector<std::string> products;  ///< Built-in recipes, whose DaemonSets need no installer of ours.
  bool remove_network = false;
  std::string owner;  ///< A ServiceAccount, with which the janitor's ConfigMaps and workers go.
};

/// Runs until a stop is requested, and hands each cleanup's report to `tell`. It returns a report only if it
/// cannot start.
[[nodiscard]] std::optional<Report> run(const cluster::Options& options, const Request& request,
                                        const std::function<void(const Report&)>& tell);

}  // namespace hosthook::janitor
