#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

/// One function for each parser of ours. It checks what must hold for any input, throws if that does not,
/// and tells whether the parser accepted the input. `scripts/fuzz` searches for inputs that make one throw
/// or crash; the unit tests replay those in `inputs/NAME/`.
namespace hosthook::fuzz {

bool recipe(const std::string& input);
bool manifest(const std::string& input);
bool set_aside(const std::string& input);
bool cni_config(const std::string& input);
bool plugin(const std::string& input);
bool kubeconfig(const std::string& input);
bool cri(const std::string& input);
bool mountinfo(const std::string& input);
bool firewall(const std::string& input);
bool inject(const std::string& input);
bool package_lists(const std::string& input);
bool snapshot(const std::string& input);

struct Target {
  std::string_view name;
  bool (*run)(const std::string& input);
};

inline constexpr std::array kTargets{
    Target{.name = "recipe", .run = recipe},         Target{.name = "manifest", .run = manifest},
    Target{.name = "set-aside", .run = set_aside},   Target{.name = "cni-config", .run = cni_config},
    Target{.name = "kubeconfig", .run = kubeconfig}, Target{.name = "cri", .run = cri},
    Target{.name = "mountinfo", .run = mountinfo},   Target{.name = "firewall", .run = firewall},
    Target{.name = "inject", .run = inject},         Target{.name = "package-lists", .run = package_lists},
    Target{.name = "plugin", .run = plugin},         Target{.name = "snapshot", .run = snapshot},
};

inline void check(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{std::string{"it is not so that "} + promise};
}

}  // namespace hosthook::fuzz
