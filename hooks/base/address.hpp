#pragma once

#include <compare>
#include <optional>
#include <string>

namespace hosthook {

/// An IPv4 or IPv6 address as a number, so that ranges can be counted.
struct IpAddress {
  __extension__ using Number = unsigned __int128;

  bool is_v4 = true;
  Number number = 0;

  [[nodiscard]] static std::optional<IpAddress> parse(const std::string& text);
  [[nodiscard]] std::string str() const;
  [[nodiscard]] IpAddress next() const { return {.is_v4 = is_v4, .number = number + 1}; }
  friend auto operator<=>(const IpAddress&, const IpAddress&) = default;
};

struct Subnet {
  IpAddress first;
  IpAddress last;
  unsigned length = 0;  ///< Of its prefix.

  /// Reads ADDRESS/LENGTH. The address may be any one in the subnet.
  [[nodiscard]] static std::optional<Subnet> parse(const std::string& text);
  [[nodiscard]] std::string str() const { return first.str() + '/' + std::to_string(length); }
  [[nodiscard]] bool contains(const IpAddress& address) const { return first <= address && address <= last; }
};

}  // namespace hosthook
