#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "cluster/release.hpp"
#include "cluster/session.hpp"

/// The networks that Multus attaches to pods. Their configs are API objects, which no node can see.
namespace hosthook::cluster {

/// A NetworkAttachmentDefinition, as a pod names it.
struct NetworkName {
  /// Empty for a default network that is in Multus's own namespace, which only Multus's config tells.
  std::string namespace_name;
  std::string name;

  [[nodiscard]] std::string full_name() const { return namespace_name + '/' + name; }
  friend auto operator<=>(const NetworkName&, const NetworkName&) = default;
};

/// Those that a pod asks for, or that Multus says it has.
[[nodiscard]] std::set<NetworkName> networks_of(const Json& pod);

/// A NetworkAttachmentDefinition.
struct Definition {
  NetworkName id;
  std::set<std::string> plugins;
  bool goes_with_release = false;
};

/// Whether the API server knows the kind, which comes with Multus.
[[nodiscard]] Result<bool> has_definitions_kind(Session& session);

/// Empty if the cluster has no such kind. `leaving` is the release that is being uninstalled, if one is.
[[nodiscard]] Result<std::vector<Definition>> list_definitions(Session& session, const Release* leaving);

}  // namespace hosthook::cluster
