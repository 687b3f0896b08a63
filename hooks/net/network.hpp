#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/network_claim.hpp"
#include "host/root.hpp"
#include "net/part.hpp"

namespace hosthook::net {

/// The network state of this process's namespace, as far as some claims could concern it.
struct Network {
  std::vector<Part> parts;  ///< In an order in which they can go: what refers to a thing before that thing.
  std::map<std::string, Error> unknown;  ///< The kinds that could not be listed (rule 10).

  /// What the claims name, with the rules that jump to a chain that they name.
  /// No claim names what is `spared`.
  [[nodiscard]] std::vector<const Part*> claimed_by(const std::vector<NetworkClaim>& claims,
                                                    const std::set<Object>& spared = {}) const;

  /// Adds to `going` each rule that refers to nothing but its links and sets that the claims name, and that
  /// can match no packet without them. A rule in somebody's own chain, or that leads to one, is theirs.
  /// So is one that blocks chosen addresses, since it will be needed if a link of that name comes back.
  void add_dependent_rules(std::vector<const Part*>& going, const std::vector<NetworkClaim>& claims,
                           const std::set<Object>& spared = {}) const;
};

/// True for a firewall rule with a link or set whose name a claim has, whether or not that exists yet.
[[nodiscard]] bool refers_to_any(const Part& part, const std::vector<NetworkClaim>& claims);

[[nodiscard]] bool is_named_by(const Part& part, const std::vector<NetworkClaim>& claims);

/// `addresses` are the node's own, beside those that its routes and links give away.
[[nodiscard]] Network observe(const Root& root, const std::vector<NetworkClaim>& claims,
                              const std::vector<std::string>& addresses);

/// Every kind, whether or not anyone claims it.
[[nodiscard]] Network observe_everything(const Root& root, const std::vector<std::string>& addresses);

/// A chain or firewall rule from its name in a report, which says all that a claim can match.
[[nodiscard]] std::optional<Part> firewall_part_named(const Object& object);

/// Removes one part, or in one transaction the chains and rules of one table. Every other rule keeps its
/// place. A link, route or set that is already gone is no failure.
[[nodiscard]] Result<> remove(const Root& root, const std::vector<Part>& parts);

}  // namespace hosthook::net
