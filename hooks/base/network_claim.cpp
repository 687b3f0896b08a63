#include "base/network_claim.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/json.hpp"

namespace hosthook {
namespace {

constexpr std::size_t kLongestPattern = 255;

Failure refuse(std::string cause) { return fail(Errc::BadInput, {}, std::move(cause)); }

Result<> check_field(const ClaimForm& form, const std::string& field, const std::string& value) {
  if (std::ranges::count(form.fields, field) == 0)
    return refuse(fmt::format("a {} has no '{}'", form.kind, field));
  if (form.numeric) {
    const bool decimal = !value.empty() && value.find_first_not_of("0123456789") == std::string::npos;
    if (decimal && (value.size() == 1 || value.front() != '0')) return {};
    return refuse(fmt::format("'{}' must be a decimal number", field));
  }
  if (value.size() > kLongestPattern || !is_utf8(value))
    return refuse(fmt::format("'{}' must be UTF-8, of at most {} bytes", field, kLongestPattern));
  if (value.size() >= 2 && value.find_first_of("*#%") >= 2) return {};
  return refuse(fmt::format("the pattern '{}' is too wide; it must begin with two plain characters", value));
}

}  // namespace

const std::vector<ClaimForm>& claim_forms() {
  static const std::vector<ClaimForm> forms{
      {.key = "links", .kind = claim_kinds::kLink, .fields = {"name", "type"}},
      {.key = "routes",
       .kind = claim_kinds::kRoute,
       .fields = {"table", "protocol"},
       .required = 0,
       .numeric = true},
      {.key = "routingRules",
       .kind = claim_kinds::kRoutingRule,
       .fields = {"table", "priority", "mark"},
       .required = 0,
       .numeric = true},
      {.key = "chains", .kind = claim_kinds::kChain, .fields = {"name"}},
      {.key = "firewallRules", .kind = claim_kinds::kFirewallRule, .fields = {"comment"}},
      {.key = "nftTables", .kind = claim_kinds::kNftTable, .fields = {"name"}},
      {.key = "ipsets", .kind = claim_kinds::kIpset, .fields = {"name"}},
      {.key = "ovsBridges", .kind = claim_kinds::kOvsBridge, .fields = {"name"}},
      {.key = "bpfPins", .kind = claim_kinds::kBpfPin, .fields = {"name"}},
      {.key = "conditions", .kind = claim_kinds::kCondition, .fields = {"type", "reason"}, .required = 2},
      {.key = "annotations", .kind = claim_kinds::kAnnotation, .fields = {"name"}}};
  return forms;
}

Result<> check_claim(const NetworkClaim& claim) {
  const auto form = std::ranges::find(claim_forms(), claim.kind, &ClaimForm::kind);
  if (form == claim_forms().end()) return refuse(fmt::format("'{}' is no kind of network state", claim.kind));
  for (std::size_t index = 0; index < form->required; ++index) {
    if (!claim.fields.contains(std::string{form->fields[index]}))
      return refuse(fmt::format("'{}' is missing", form->fields[index]));
  }
  if (claim.fields.empty()) return refuse(fmt::format("this would take every {}", claim.kind));
  for (const auto& [field, value] : claim.fields) TRY(check_field(*form, field, value));
  return {};
}

bool claim_matches(std::string_view pattern, std::string_view text) {
  if (!text.starts_with(pattern.substr(0, pattern.find_first_of("*#%")))) return false;
  // `fits[n]` tells whether the pattern so far can stand for the first n bytes.
  std::vector<bool> fits(text.size() + 1);
  fits[0] = true;
  for (const char symbol : pattern) {
    std::vector<bool> next(fits.size());
    next[0] = symbol == '*' && fits[0];
    for (std::size_t size = 1; size < fits.size(); ++size) {
      const auto byte = static_cast<unsigned char>(text[size - 1]);
      if (symbol == '*') {
        next[size] = fits[size] || next[size - 1];
      } else if (symbol == '#') {
        next[size] = std::isdigit(byte) != 0 && (fits[size - 1] || next[size - 1]);
      } else {
        next[size] = fits[size - 1] && (symbol == '%' ? std::isxdigit(byte) != 0 : symbol == text[size - 1]);
      }
    }
    fits = std::move(next);
  }
  return fits.back();
}

}  // namespace hosthook
