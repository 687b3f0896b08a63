#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/network_claim.hpp"
#include "cni/config.hpp"
#include "cni/pod_network.hpp"
#include "kinds/kind.hpp"
#include "net/bridges.hpp"
#include "net/network.hpp"

namespace hosthook {

struct NetworkRule {
  int line = 0;
  NetworkClaim claim;
};

/// A product that may still need the network state that it claims.
struct NetworkUser {
  std::vector<NetworkClaim> claims;
  std::set<std::string> plugins;       ///< A config that calls one of these needs it.
  std::optional<std::string> running;  ///< Its program that runs here now.
};

/// A directory in which plugins or the runtime keep files for pods.
struct PodFiles {
  Place dir;
  std::map<std::string, cni::Attachment> files;  ///< By name. A lease does not say whose it is.
};

/// Links, routes, firewall rules and the like (rule 12). The product makes them, and nothing brings them
/// back.
struct NetworkKind : WithoutWrites,
                     WithoutOverlap,
                     WithoutWithdrawal,
                     WithoutPaths,
                     WithoutRelease,
                     WithoutCheck {
  static constexpr std::string_view kRecipeKey = "network";

  struct Rules {
    std::vector<NetworkRule> network;
    std::vector<NetworkRule> retracted;

    /// The claims that the node itself can act on, which is all but those on the Node object.
    [[nodiscard]] std::vector<NetworkClaim> node_claims() const;
  };
  struct Wishes {
    std::vector<NetworkClaim> network;
    std::vector<NetworkClaim> retracted;  ///< Claims of an earlier version, to be forgotten.
  };
  struct Record {
    std::vector<NetworkClaim> network;
    /// What a claim matched when the install recorded it. It stays (rule 13).
    std::set<Object> older_network;
    /// What its configs have given to pods. Each is remembered until its bridge has gone, or is left to
    /// others.
    std::set<cni::PodNetwork> pod_networks;
    bool pod_networks_held = false;  ///< An uninstall could not finish with them.
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::optional<net::Network> network;                    ///< Empty if it is out of sight.
    std::optional<std::vector<NetworkUser>> network_users;  ///< Empty if nothing may hold it.
    std::optional<Result<net::Bridges>> bridges;            ///< Empty if they were not looked at.
    bool bridges_go_with_configs = false;
    /// By config, for those that may be the installation's own and that use a bridge.
    std::map<HostPath, cni::PodNetwork> own_networks;
    std::set<cni::PodNetwork> set_aside_networks;  ///< Of the configs that earlier runs took from it.
    std::map<HostPath, Result<PodFiles>> pod_files;
    std::set<std::string> inhabited_networks;  ///< The names of those for which a pod still has a namespace.
    std::set<std::string> deserted_networks;   ///< The names of those with nothing attached to their bridges.
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.network.empty() && record.pod_networks.empty(); }

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);
  static void follow(Survey& survey);

  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
};

/// `older_network` is also kept in a file of its own, since release 0.1.0 drops it from any manifest that it
/// rewrites, and nothing else could tell afterwards which links were there first.
[[nodiscard]] std::string serialize_older_network(const std::set<Object>& parts);
[[nodiscard]] Result<std::set<Object>> parse_older_network(std::string_view text);

}  // namespace hosthook
