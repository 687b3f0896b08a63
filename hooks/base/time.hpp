#pragma once

#include <chrono>
#include <ctime>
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

/// RFC 3339 in UTC, to the second. Such times compare as text.
[[nodiscard]] std::string utc_time(std::time_t time);
[[nodiscard]] std::string utc_now();
[[nodiscard]] bool is_utc_time(std::string_view text);
/// Such a time as `20260301-120000`, for names.
[[nodiscard]] std::string compact_time(std::string time);

}  // namespace hosthook
