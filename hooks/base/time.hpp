#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace hosthook {

using Duration = std::chrono::milliseconds;

/// The moment at which a wait gives up (rule 10).
class Deadline {
 public:
  explicit Deadline(Duration from_now) : end_{std::chrono::steady_clock::now() + from_now} {}
  [[nodiscard]] Duration left() const;
  [[nodiscard]] bool passed() const { return left() == Duration::zero(); }
  /// Sleeps for `pause`, but not past the deadline.
  void sleep(Duration pause) const;

 private:
  std::chrono::steady_clock::time_point end_;
};

/// Reads "90", "500ms", "45s" or "1m30s". A bare number is seconds.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);

/// The present in RFC 3339, in UTC.
[[nodiscard]] std::string utc_now();

}  // namespace hosthook
