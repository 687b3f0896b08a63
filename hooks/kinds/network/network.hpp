#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/network_claim.hpp"
#include "kinds/kind.hpp"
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

/// Links, routes, firewall rules and the like (rule 12). The product makes them, and nothing brings them
/// back.
struct NetworkKind : WithoutWrites,
                     WithoutOverlap,
                     WithoutWithdrawal,
                     WithoutFollow,
                     WithoutPaths,
                     WithoutRelease,
                     WithoutCheck {
  static constexpr std::string_view kRecipeKey = "network";

  struct Rules {
    std::vector<NetworkRule> network;
    std::vector<NetworkRule> retracted;

    /// The claims that the node itself can act on, which is all but the Node object's conditions.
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
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::optional<net::Network> network;                    ///< Empty if it is out of sight.
    std::optional<std::vector<NetworkUser>> network_users;  ///< Empty if nothing may hold it.
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.network.empty(); }

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);

  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
};

/// `older_network` is also kept in a file of its own, since release 0.1.0 drops it from any manifest that it
/// rewrites, and nothing else could tell afterwards which links were there first.
[[nodiscard]] std::string serialize_older_network(const std::set<Object>& parts);
[[nodiscard]] Result<std::set<Object>> parse_older_network(std::string_view text);

}  // namespace hosthook
