#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What a manifest records about the host's packages.
namespace hosthook {

enum class PackageFormat : std::uint8_t { Deb, Rpm, Snap };
enum class Manager : std::uint8_t { Apt, Dnf, Yum, Dnf5 };

/// The package whose script made an installation. Only its own scripts remove it.
struct Package {
  PackageFormat format = PackageFormat::Deb;
  std::string name;
  bool took_over = false;  ///< From another package, whose scripts may still run.
  friend bool operator==(const Package&, const Package&) = default;
};

/// What keeps one package at its version: lines of a versionlock list, entries of dnf5's versionlock.toml, or
/// for dpkg the one word `hold`.
using Locks = std::vector<std::string>;

[[nodiscard]] std::string_view to_string(PackageFormat format);
[[nodiscard]] std::string_view to_string(Manager manager);
[[nodiscard]] std::optional<PackageFormat> package_format_named(std::string_view name);
[[nodiscard]] std::optional<Manager> manager_named(std::string_view name);
/// Such as "the deb package demo".
[[nodiscard]] std::string describe(const Package& package);

}  // namespace hosthook
