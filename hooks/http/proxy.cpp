#include "http/proxy.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "host/local.hpp"

namespace hosthook::http {
namespace {

/// An IP address as a text of 32 or 128 zeros and ones, so that being in a range is having a prefix.
std::optional<std::string> bits_of(const std::string& text) {
  const bool v6 = text.find(':') != std::string::npos;
  std::array<unsigned char, 16> bytes{};
  if (::inet_pton(v6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) != 1) return std::nullopt;
  std::string bits;
  for (unsigned at = 0; at < (v6 ? 128U : 32U); ++at)
    bits += (bytes.at(at / 8) & (0x80U >> (at % 8))) != 0 ? '1' : '0';
  return bits;
}

bool is_in_range(const std::string& host, const std::string& range) {
  const std::size_t slash = range.find('/');
  const auto [address, network] = std::pair{bits_of(host), bits_of(range.substr(0, slash))};
  if (!address || !network || address->size() != network->size()) return false;
  const char* end = range.data() + range.size();
  std::size_t length = 0;
  const auto parsed = std::from_chars(range.data() + slash + 1, end, length);
  return parsed.ec == std::errc{} && parsed.ptr == end && length <= network->size() &&
         address->starts_with(network->substr(0, length));
}

/// An entry is `*`, a range, or an address or domain with an optional port.
bool takes_in(std::string entry, const Destination& destination) {
  if (entry == "*") return true;
  if (entry.find('/') != std::string::npos) return is_in_range(destination.host, entry);
  if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos && !bits_of(entry)) {
    if (entry.substr(colon + 1) != destination.port) return false;
    entry.erase(colon);
    std::erase_if(entry, [](char c) { return c == '[' || c == ']'; });
  }
  if (const auto address = bits_of(destination.host)) return address == bits_of(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  // A leading dot means only the names below that domain.
  if (entry.starts_with('.')) return destination.host.ends_with(entry);
  return !entry.empty() && (destination.host == entry || destination.host.ends_with('.' + entry));
}

/// The name in upper case wins, unless it is empty.
std::string either_case(const std::string& name) {
  const std::string value = local::environment(name).value_or("");
  return value.empty() ? local::environment(boost::to_lower_copy(name)).value_or("") : value;
}

}  // namespace

bool bypasses_proxy(const Destination& destination, const std::string& no_proxy) {
  std::vector<std::string> entries;
  boost::split(entries, "127.0.0.0/8,::1," + boost::to_lower_copy(no_proxy), [](char c) { return c == ','; });
  return destination.host == "localhost" || std::ranges::any_of(entries, [&](const std::string& entry) {
           return takes_in(boost::trim_copy(entry), destination);
         });
}

std::string proxy_from_environment(const Destination& destination) {
  if (bypasses_proxy(destination, either_case("NO_PROXY"))) return {};
  return either_case(destination.tls ? "HTTPS_PROXY" : "HTTP_PROXY");
}

}  // namespace hosthook::http
