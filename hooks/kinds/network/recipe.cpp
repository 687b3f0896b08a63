#include <fmt/ranges.h>

#include "kinds/network/network.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

Result<NetworkRule> parse_claim(const Yaml& entry, const ClaimForm& form) {
  NetworkRule rule{.line = entry.line, .claim = {.kind = std::string{form.kind}}};
  if (entry.type == Yaml::Type::Scalar && !form.numeric) {
    rule.claim.fields.emplace(form.fields.front(), entry.text);
  } else {
    TRY(expect_map(entry, fmt::format("an entry of {}", form.key), form.fields));
    for (const Yaml& field : entry.items) rule.claim.fields[field.key] = TRY(text_of(field));
  }
  const auto checked = check_claim(rule.claim);
  return checked ? Result<NetworkRule>{rule} : error_at(entry.line, checked.error().cause);
}

/// `keys` are those that the map may have besides the kinds of claim.
Result<> parse_claims(const Yaml& value, std::vector<std::string_view> keys, const Variables& variables,
                      std::vector<NetworkRule>& rules) {
  for (const ClaimForm& form : claim_forms()) keys.push_back(form.key);
  TRY(expect_map(value, value.key, keys));
  const auto identity = [](const NetworkRule& rule) {
    return fmt::format("{}", fmt::join(rule.claim.fields, ", "));
  };
  for (const ClaimForm& form : claim_forms()) {
    const auto parse = [&](const Yaml& entry, const Variables& /*variables*/) {
      return parse_claim(entry, form);
    };
    if (const Yaml* list = value.find(form.key)) TRY(parse_list(*list, variables, parse, identity, rules));
  }
  return {};
}

}  // namespace

Result<> NetworkKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  TRY(parse_claims(value, {"retract"}, variables, rules.network));
  const Yaml* retract = value.find("retract");
  return retract != nullptr ? parse_claims(*retract, {}, variables, rules.retracted) : Result<>{};
}

std::vector<NetworkClaim> NetworkKind::Rules::node_claims() const {
  std::vector<NetworkClaim> claims;
  for (const auto& [line, claim] : network) {
    if (!claim.is_node_mark()) claims.push_back(claim);
  }
  return claims;
}

}  // namespace hosthook
