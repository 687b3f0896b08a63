#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

/// The kernel's network state, in this process's network namespace. No root confines it.
namespace hosthook::netlink {

struct Message {
  std::uint16_t type = 0;
  std::string payload;
  bool acknowledged = true;  ///< False for the marks around a batch.
};

/// Messages that the kernel takes together.
struct Request {
  int protocol = 0;
  std::vector<Message> messages;
};

/// The payload of each reply. It starts over if what it lists changes meanwhile.
[[nodiscard]] Result<std::vector<std::string>> dump(int protocol, const Message& question);
/// Waits for the kernel's answer, and gives a refusal its `errno`.
[[nodiscard]] Result<> send(const Request& request);

/// A value from its bytes. What is missing of them reads as zero.
template <class T>
[[nodiscard]] T read(std::string_view bytes) {
  T value{};
  if (!bytes.empty()) std::memcpy(&value, &bytes.front(), std::min(bytes.size(), sizeof value));
  return value;
}

template <class T>
[[nodiscard]] std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

[[nodiscard]] std::string attribute(unsigned type, std::string_view value);

/// The attributes that follow a header. They refer to the bytes given.
class Attributes {
 public:
  Attributes(std::string_view payload, std::size_t header);

  [[nodiscard]] bool has(unsigned type) const { return values_.contains(type); }
  /// These three are empty, or zero, if the attribute is absent.
  [[nodiscard]] std::string_view bytes(unsigned type) const;
  [[nodiscard]] std::string text(unsigned type) const;
  [[nodiscard]] std::uint32_t number(unsigned type) const { return read<std::uint32_t>(bytes(type)); }

 private:
  std::map<unsigned, std::string_view> values_;
};

}  // namespace hosthook::netlink
