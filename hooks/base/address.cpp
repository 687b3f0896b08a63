#include "base/address.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>
#include <cstdint>

namespace hosthook {
namespace {

using Bytes = std::array<std::uint8_t, sizeof(in6_addr)>;

int family_of(const IpAddress& address) { return address.is_v4 ? AF_INET : AF_INET6; }
unsigned bytes_in(const IpAddress& address) { return address.is_v4 ? sizeof(in_addr) : sizeof(in6_addr); }

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address{.is_v4 = text.find(':') == std::string::npos};
  Bytes bytes{};
  if (::inet_pton(family_of(address), text.c_str(), bytes.data()) != 1) return std::nullopt;
  for (unsigned at = 0; at < bytes_in(address); ++at) address.number = (address.number << 8U) | bytes.at(at);
  return address;
}

std::string IpAddress::str() const {
  Bytes bytes{};
  Number rest = number;
  for (unsigned at = bytes_in(*this); at-- > 0; rest >>= 8U) bytes.at(at) = static_cast<std::uint8_t>(rest);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(family_of(*this), bytes.data(), text.data(), text.size());
}

std::optional<Subnet> Subnet::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address || slash == std::string::npos) return std::nullopt;
  Subnet subnet{.first = *address, .last = *address};
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + slash + 1, end, subnet.length);
  const unsigned bits = 8 * bytes_in(*address);
  if (read.ec != std::errc{} || read.ptr != end || subnet.length > bits) return std::nullopt;
  IpAddress::Number host_part = 0;
  for (unsigned bit = subnet.length; bit < bits; ++bit) host_part = (host_part << 1U) | 1U;
  subnet.first.number &= ~host_part;
  subnet.last.number |= host_part;
  return subnet;
}

}  // namespace hosthook
