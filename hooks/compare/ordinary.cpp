#include "compare/ordinary.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/network_claim.hpp"
#include "compare/state.hpp"

namespace hosthook::compare {
namespace {

const Json& patterns_in(std::string_view list, const std::string& key) {
  static const Json lists = Json::parse(
#include "ordinary.json.inc"
  );
  static const Json none = Json::array();
  const Json& table = json_at(lists, list);
  const auto found = table.find(key);
  return found != table.end() && found->is_array() ? *found : none;
}

bool is_listed(std::string_view list, const std::string& kind, std::string_view name) {
  return std::ranges::any_of(patterns_in(list, kind), [&](const Json& pattern) {
    return claim_matches(pattern.get_ref<const std::string&>(), name);
  });
}

}  // namespace

bool comes_and_goes(const std::string& kind, std::string_view name) {
  return is_listed("comesAndGoes", kind, name) && !is_listed("stays", kind, name);
}

std::vector<std::string> chains_for_pods_beside(const std::string& chain) {
  return patterns_in("comesAndGoesBeside", chain).get<std::vector<std::string>>();
}

bool only_holds_others(std::string_view directory) { return is_listed("holdsOthers", kFile, directory); }

bool is_secret_sysctl(std::string_view name) { return is_listed("secret", kSysctl, name); }

bool is_set_by_the_first_pod(std::string_view sysctl) {
  return is_listed("setByTheFirstPod", kSysctl, sysctl);
}

bool is_shared(const std::string& kind, std::string_view name) { return is_listed("shared", kind, name); }

}  // namespace hosthook::compare
