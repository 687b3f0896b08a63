#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What is no news on any node. It comes from manifests/ordinary.json, which explains each list.
namespace hosthook::compare {

[[nodiscard]] bool comes_and_goes(const std::string& kind, std::string_view name);
/// The chains that come and go too on a node that has this one.
[[nodiscard]] std::vector<std::string> chains_for_pods_beside(const std::string& chain);
[[nodiscard]] bool only_holds_others(std::string_view directory);
[[nodiscard]] bool is_secret_sysctl(std::string_view name);
[[nodiscard]] bool is_set_by_the_first_pod(std::string_view sysctl);
[[nodiscard]] bool is_shared(const std::string& kind, std::string_view name);

}  // namespace hosthook::compare
