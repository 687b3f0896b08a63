#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace hosthook {

/// The kinds of network state that a recipe can name, as reports and manifests spell them.
namespace claim_kinds {
inline constexpr const char* kLink = "link";
inline constexpr const char* kRoute = "route";
inline constexpr const char* kRoutingRule = "routing-rule";
inline constexpr const char* kChain = "chain";
inline constexpr const char* kFirewallRule = "firewall-rule";
inline constexpr const char* kNftTable = "nft-table";
inline constexpr const char* kIpset = "ipset";
inline constexpr const char* kOvsBridge = "ovs-bridge";
inline constexpr const char* kBpfPin = "bpf-pin";
inline constexpr const char* kCondition = "condition";
inline constexpr const char* kAnnotation = "annotation";
}  // namespace claim_kinds

/// Says that whatever is of this kind, and has all these fields, is a product's own.
struct NetworkClaim {
  std::string kind;
  std::map<std::string, std::string> fields;  ///< Patterns, for `claim_matches`.

  /// True for what is on the Node object, and so for the coordinator to remove. No manifest has such a claim.
  [[nodiscard]] bool is_node_mark() const {
    return kind == claim_kinds::kCondition || kind == claim_kinds::kAnnotation;
  }
  friend auto operator<=>(const NetworkClaim&, const NetworkClaim&) = default;
};

/// How the claims of one kind are written.
struct ClaimForm {
  std::string_view key;  ///< Below `network`, in a recipe.
  std::string_view kind;
  std::vector<std::string_view> fields;  ///< An entry that is only text gives the first.
  std::size_t required = 1;              ///< How many of them, from the first, must be given.
  bool numeric = false;
};
[[nodiscard]] const std::vector<ClaimForm>& claim_forms();

/// Refuses a claim that is malformed, or so wide that it would take other people's. An error has only its
/// `cause`.
[[nodiscard]] Result<> check_claim(const NetworkClaim& claim);

/// `*` is any text, `#` a run of digits, and `%` one hex digit.
[[nodiscard]] bool claim_matches(std::string_view pattern, std::string_view text);

}  // namespace hosthook
