#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "base/result.hpp"

namespace hosthook {

/// The pods on one node's pod network, as the API server listed them. A cluster's worker cannot ask the
/// runtime, so it is told this instead.
struct LivePods {
  std::set<std::string> uids;
  std::int64_t listed = 0;  ///< When the listing began, in seconds since 1970 by the coordinator's clock.
  std::int64_t age = 0;     ///< The seconds from then until the worker was created.

  [[nodiscard]] static Result<LivePods> parse(const std::string& text);
  [[nodiscard]] std::string text() const;

  /// False without a uid, and for a static pod, which may run although the API server does not have it.
  [[nodiscard]] bool is_gone(const std::string& uid) const;
  /// A file that was written at this time or later may be a newer pod's. `now` is by the node's clock, which
  /// may be behind the coordinator's.
  [[nodiscard]] std::int64_t valid_before(std::int64_t now) const;
};

}  // namespace hosthook
