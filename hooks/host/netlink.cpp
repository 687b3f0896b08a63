#include "host/netlink.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <cerrno>

#include "host/fd.hpp"

namespace hosthook::netlink {
namespace {

constexpr const char* kWhat = "the kernel refused";

constexpr std::size_t aligned(std::size_t size) { return (size + 3) & ~std::size_t{3}; }

std::string framed(const Message& message, unsigned flags) {
  const nlmsghdr header{.nlmsg_len = static_cast<std::uint32_t>(sizeof(nlmsghdr) + message.payload.size()),
                        .nlmsg_type = message.type,
                        .nlmsg_flags = static_cast<std::uint16_t>(NLM_F_REQUEST | flags)};
  std::string bytes = bytes_of(header) + message.payload;
  bytes.resize(aligned(bytes.size()));
  return bytes;
}

struct Replies {
  std::vector<std::string> payloads;
  bool torn = false;  ///< The list changed while it was read.
};

/// Reads up to the end of a dump, or the first acknowledgement.
Result<Replies> ask(int protocol, const std::string& bytes) {
  const Fd socket{::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol), "netlink"};
  const timeval patience{.tv_sec = 10};
  if (socket.get() < 0 ||
      ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
      ::send(socket.get(), bytes.data(), bytes.size(), 0) < 0)
    return os_error(errno, kWhat);

  Replies replies;
  for (std::string buffer(std::size_t{64} * 1024, '\0');;) {
    const ssize_t got = ::recv(socket.get(), buffer.data(), buffer.size(), MSG_TRUNC);
    if (got < 0) return os_error(errno, kWhat);
    if (static_cast<std::size_t>(got) > buffer.size()) return os_error(EMSGSIZE, kWhat);
    for (std::string_view rest{buffer.data(), static_cast<std::size_t>(got)}; !rest.empty();) {
      const auto header = read<nlmsghdr>(rest);
      if (header.nlmsg_len < sizeof header || header.nlmsg_len > rest.size()) return os_error(EBADMSG, kWhat);
      const std::string_view payload = rest.substr(sizeof header, header.nlmsg_len - sizeof header);
      replies.torn = replies.torn || (header.nlmsg_flags & NLM_F_DUMP_INTR) != 0;
      if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR)
        return read<int>(payload) < 0 ? os_error(-read<int>(payload), kWhat)
                                      : Result<Replies>{std::move(replies)};
      replies.payloads.emplace_back(payload);
      rest.remove_prefix(std::min(aligned(header.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace

Result<std::vector<std::string>> dump(int protocol, const Message& question) {
  for (int attempt = 0; attempt < 8; ++attempt) {
    Replies replies = TRY(ask(protocol, framed(question, NLM_F_DUMP)));
    if (!replies.torn) return std::move(replies.payloads);
  }
  return changed_meanwhile("the network");
}

Result<> send(const Request& request) {
  std::string bytes;
  for (const Message& message : request.messages)
    bytes += framed(message, message.acknowledged ? NLM_F_ACK : 0);
  TRY(ask(request.protocol, bytes));
  return {};
}

std::string attribute(unsigned type, std::string_view value) {
  std::string bytes = bytes_of(nlattr{.nla_len = static_cast<std::uint16_t>(sizeof(nlattr) + value.size()),
                                      .nla_type = static_cast<std::uint16_t>(type)});
  bytes.append(value).resize(aligned(sizeof(nlattr) + value.size()));
  return bytes;
}

Attributes::Attributes(std::string_view payload, std::size_t header) {
  constexpr unsigned kFlags = NLA_F_NESTED | NLA_F_NET_BYTEORDER;
  for (std::size_t at = aligned(header); at + sizeof(nlattr) <= payload.size();) {
    const auto [length, type] = read<nlattr>(payload.substr(at));
    if (length < sizeof(nlattr)) break;
    values_[type & ~kFlags] = payload.substr(at + sizeof(nlattr), length - sizeof(nlattr));
    at += aligned(length);
  }
}

std::string_view Attributes::bytes(unsigned type) const { return has(type) ? values_.at(type) : ""; }

std::string Attributes::text(unsigned type) const {
  const std::string_view value = bytes(type);
  return std::string{value.substr(0, value.find('\0'))};
}

}  // namespace hosthook::netlink
