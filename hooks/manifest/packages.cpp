#include "manifest/packages.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace hosthook {
namespace {

constexpr std::array<std::string_view, 3> kFormats{"deb", "rpm", "snap"};
constexpr std::array<std::string_view, 4> kManagers{"apt", "dnf", "yum", "dnf5"};

template <class Enum>
std::optional<Enum> named(const auto& names, std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  return found != names.end() ? std::optional{static_cast<Enum>(found - names.begin())} : std::nullopt;
}

}  // namespace

std::string_view to_string(PackageFormat format) { return kFormats.at(static_cast<std::size_t>(format)); }
std::string_view to_string(Manager manager) { return kManagers.at(static_cast<std::size_t>(manager)); }

std::optional<PackageFormat> package_format_named(std::string_view name) {
  return named<PackageFormat>(kFormats, name);
}
std::optional<Manager> manager_named(std::string_view name) { return named<Manager>(kManagers, name); }

std::string describe(const Package& package) {
  return fmt::format("the {} package {}{}", to_string(package.format),
                     package.name.starts_with('/') ? "that ships " : "", package.name);
}

}  // namespace hosthook
