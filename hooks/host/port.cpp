#include "host/port.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "host/fd.hpp"
#include "host/process.hpp"

namespace hosthook {
namespace {

template <class Address>
const sockaddr* generic(const Address& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

Fd tcp_socket(int family) { return {::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "a TCP socket"}; }

template <class Address>
Result<Fd> listen_at(int family, const Address& address) {
  Fd server = tcp_socket(family);
  if (::bind(server.get(), generic(address), sizeof address) != 0 || ::listen(server.get(), SOMAXCONN) != 0)
    return os_error(errno, "cannot listen on the port");
  return server;
}

}  // namespace

Result<> knock_on_loopback(std::uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const Fd client = tcp_socket(AF_INET);
  constexpr timeval kPatience{.tv_usec = 200'000};
  ::setsockopt(client.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
  if (::connect(client.get(), generic(address), sizeof address) != 0)
    return os_error(errno, "cannot connect to the port");
  return {};
}

Result<> answer_until_stopped(std::uint16_t port) {
  // An IPv6 socket takes IPv4 too, but a kernel may have no IPv6.
  auto either = listen_at(AF_INET6, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port)});
  const Fd server =
      TRY(either ? std::move(either)
                 : listen_at(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port)}));
  while (!process::stop_requested()) {
    if (!process::wait_for(server.get(), Duration::max())) continue;
    const Fd client{::accept4(server.get(), nullptr, nullptr, SOCK_CLOEXEC), "a connection"};
  }
  return {};
}

}  // namespace hosthook
