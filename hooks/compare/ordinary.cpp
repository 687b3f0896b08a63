#include "compare/ordinary.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/network_claim.hpp"
#include "compare/state.hpp"

namespace hosthook::compare {
namespace {

bool is_listed(std::string_view list, const std::string& kind, std::string_view name) {
  static const Json lists = Json::parse(
#include "ordinary.json.inc"
  );
  return std::ranges::any_of(json_at(json_at(lists, list), kind), [&](const Json& pattern) {
    return claim_matches(pattern.get_ref<const std::string&>(), name);
  });
}

}  // namespace

bool comes_and_goes(const std::string& kind, std::string_view name) {
  return is_listed("comesAndGoes", kind, name) && !is_listed("stays", kind, name);
}

bool only_holds_others(std::string_view directory) { return is_listed("holdsOthers", kFile, directory); }

bool is_secret_sysctl(std::string_view name) { return is_listed("secret", kSysctl, name); }

bool is_set_by_the_first_pod(std::string_view sysctl) {
  return is_listed("setByTheFirstPod", kSysctl, sysctl);
}

bool is_shared(const std::string& kind, std::string_view name) { return is_listed("shared", kind, name); }

}  // namespace hosthook::compare
