#include "compare/ordinary.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/network_claim.hpp"
#include "compare/state.hpp"

namespace hosthook::compare {
namespace {

const Json& section(std::string_view name) {
  static const Json sections = Json::parse(
#include "ordinary.json.inc"
  );
  return json_at(sections, name);
}

bool is_listed(const Json& lists, const std::string& kind, std::string_view name) {
  return std::ranges::any_of(json_at(lists, kind), [&](const Json& pattern) {
    return claim_matches(pattern.get_ref<const std::string&>(), name);
  });
}

}  // namespace

bool comes_and_goes(const std::string& kind, std::string_view name) {
  return is_listed(section("comesAndGoes"), kind, name) && !is_listed(section("stays"), kind, name);
}

bool is_a_main_chain(const std::string& chain) {
  return chain != "about" && section("comesAndGoesBeside").contains(chain);
}

bool comes_and_goes_beside(const std::string& main_chain, const std::string& kind, std::string_view name) {
  return is_listed(section("comesAndGoesBeside").at(main_chain), kind, name);
}

bool only_holds_others(const std::string& kind, std::string_view name) {
  return is_listed(section("holdsOthers"), kind, name);
}

bool is_secret_sysctl(std::string_view name) { return is_listed(section("secret"), kSysctl, name); }

bool is_set_by_the_first_pod(const std::string& sysctl, const std::string& value) {
  return is_listed(section("setByTheFirstPod"), kSysctl, sysctl + '=' + value);
}

bool is_shared(const std::string& kind, std::string_view name) {
  return is_listed(section("shared"), kind, name);
}

}  // namespace hosthook::compare
