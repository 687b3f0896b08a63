#include "engine/finding.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

namespace hosthook {
namespace {

constexpr std::array kHarms{"none", "unknown", "no-traffic", "no-pods"};
constexpr std::array kRepairs{"none", "if-departed", "automatic"};

/// A word that this release does not know reads as the first.
template <class Enum>
Enum named(const auto& words, const std::string& word) {
  const auto found = std::ranges::find(words, word);
  return static_cast<Enum>(found == words.end() ? 0 : found - words.begin());
}

}  // namespace

Json Finding::json() const {
  Json fields{{"check", check}, {"effect", effect}, {"fix", fix}};
  if (harm != Harm::None) fields["harm"] = kHarms.at(static_cast<std::size_t>(harm));
  if (repair != Repair::None) fields["repair"] = kRepairs.at(static_cast<std::size_t>(repair));
  if (!product.empty()) fields["product"] = product;
  return fields;
}

std::optional<Finding> Finding::of(const Json& line) {
  if (!line.contains("check")) return std::nullopt;
  // A worker of 0.1.0 says so only in words.
  const bool automatic = string_at(line, "fix").starts_with("doctor --fix");
  return Finding{.check = string_at(line, "check"),
                 .effect = string_at(line, "effect"),
                 .fix = string_at(line, "fix"),
                 .harm = named<Harm>(kHarms, string_at(line, "harm")),
                 .repair = automatic ? Repair::Automatic : named<Repair>(kRepairs, string_at(line, "repair")),
                 .product = string_at(line, "product")};
}

std::string_view to_string(Probe::Outcome outcome) {
  constexpr std::array kWords{"passed", "not-run", "no-traffic", "no-network"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

}  // namespace hosthook
