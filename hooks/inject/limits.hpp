#pragma once

#include "base/limits.hpp"

/// The largest rendered chart that we accept. docs/inject.md lists these for users.
namespace hosthook::limits {

inline constexpr std::size_t kManifestsBytes = 16 * kMiB;
inline constexpr std::size_t kAliasBytes = 4 * kMiB;  ///< What all its aliases stand for.
inline constexpr std::size_t kManifestNesting = 256;
inline constexpr std::size_t kInjectedSets = 100;
inline constexpr std::size_t kRecipeInPodBytes = 120'000;  ///< Linux allows a variable 128 KiB.

}  // namespace hosthook::limits
