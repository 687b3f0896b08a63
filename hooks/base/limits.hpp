#pragma once

#include <cstddef>

/// The largest inputs that we accept. docs/safety.md lists them for users.
namespace hosthook::limits {

inline constexpr std::size_t kMiB = std::size_t{1} << 20U;
inline constexpr std::size_t kRecipeBytes = kMiB;  ///< With aliases expanded.
inline constexpr std::size_t kConfigBytes = kMiB;
inline constexpr std::size_t kCacheBytes = 4 * kMiB;
inline constexpr std::size_t kRecordBytes = 64 * kMiB;
/// What an install leaves of that limit, for its uninstall to note what it holds.
inline constexpr std::size_t kRecordReserve = 4 * kMiB;
inline constexpr std::size_t kKubeconfigBytes = 16 * kMiB;
inline constexpr std::size_t kReplyBytes = 64 * kMiB;  ///< From the API server.
inline constexpr std::size_t kCriReplyBytes = 16 * kMiB;
inline constexpr std::size_t kListingBytes = 64 * kMiB;  ///< Of mounts, firewall rules or bridges.
inline constexpr std::size_t kSnapshotBytes = 64 * kMiB;
inline constexpr std::size_t kNesting = 64;
inline constexpr std::size_t kPaths = 50'000;  ///< In one installation, or one snapshot.
inline constexpr int kSymlinkHops = 40;

}  // namespace hosthook::limits
