#pragma once

#include <string>
#include <string_view>

/// What is no news on any node. It comes from manifests/ordinary.json, which explains each list.
namespace hosthook::compare {

[[nodiscard]] bool comes_and_goes(const std::string& kind, std::string_view name);
/// True if `chain` is the main chain of a product that keeps state for each pod.
[[nodiscard]] bool is_a_main_chain(const std::string& chain);
[[nodiscard]] bool comes_and_goes_beside(const std::string& main_chain, const std::string& kind,
                                         std::string_view name);
[[nodiscard]] bool only_holds_others(const std::string& kind, std::string_view name);
[[nodiscard]] bool is_secret_sysctl(std::string_view name);
[[nodiscard]] bool is_set_by_the_first_pod(const std::string& sysctl, const std::string& value);
[[nodiscard]] bool is_shared(const std::string& kind, std::string_view name);

}  // namespace hosthook::compare
