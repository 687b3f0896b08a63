#include "host/clock.hpp"

#include <ctime>

#include "base/time.hpp"

namespace hosthook {
namespace {

Timestamp read_clock(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return {.seconds = now.tv_sec, .nanoseconds = static_cast<std::uint32_t>(now.tv_nsec)};
}

}  // namespace

Timestamp clock_now() { return read_clock(CLOCK_REALTIME); }

void outlast(const Timestamp& moment) {
  const Deadline deadline{Duration{50}};  // In case the clock is set back meanwhile.
  while (read_clock(CLOCK_REALTIME_COARSE) <= moment && !deadline.passed()) deadline.sleep(Duration{1});
}

}  // namespace hosthook
