#include "base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <map>
#include <thread>

#include <fmt/format.h>

namespace hosthook {

Duration Deadline::left() const {
  return std::max(std::chrono::ceil<Duration>(end_ - std::chrono::steady_clock::now()), Duration::zero());
}

void Deadline::sleep(Duration pause) const { std::this_thread::sleep_for(std::min(pause, left())); }

Result<Duration> parse_duration(std::string_view text) {
  const std::map<std::string_view, double> units{
      {"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  constexpr double kYear = 365 * 24 * 3600e3;
  double total = 0;
  std::string_view rest = text;
  do {
    double number = -1;
    rest = {std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed).ptr, rest.end()};
    const auto unit = units.find(rest.substr(0, rest.find_first_of("0123456789")));
    const bool valid = unit != units.end() && number >= 0 && total + (number * unit->second) <= kYear;
    if (!valid) {
      return fail(Errc::BadInput, fmt::format("cannot use the duration '{}'", text),
                  "it is not a length of time up to a year", "write it like 30s, 5m or 1m30s");
    }
    total += number * unit->second;
    rest.remove_prefix(unit->first.size());
  } while (!rest.empty());
  return Duration{static_cast<Duration::rep>(total)};
}

std::string utc_time(std::time_t time) {
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::string utc_now() { return utc_time(std::time(nullptr)); }

bool is_utc_time(std::string_view text) {
  return std::ranges::equal(text, std::string_view{"0000-00-00T00:00:00Z"},
                            [](char c, char form) { return form == '0' ? c >= '0' && c <= '9' : c == form; });
}

std::string compact_time(std::string time) {
  std::erase_if(time, [](char c) { return c == '-' || c == ':' || c == 'Z'; });
  std::ranges::replace(time, 'T', '-');
  return time;
}

}  // namespace hosthook
