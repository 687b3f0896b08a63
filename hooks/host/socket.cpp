#include "host/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cerrno>

#include "base/limits.hpp"
#include "host/process.hpp"

namespace hosthook {
namespace {

/// Empty for any other kind of file, since connecting to that is refused too.
Result<std::optional<Fd>> open_socket(const Dir& dir, const std::string& name) {
  Fd file{::openat(dir.fd(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC), (dir.path() / name).str()};
  if (file.get() < 0 && errno == ENOENT) return std::nullopt;
  struct stat info{};
  if (file.get() < 0 || ::fstat(file.get(), &info) != 0)
    return os_error(errno, "cannot probe " + file.label());
  return S_ISSOCK(info.st_mode) ? std::optional{std::move(file)} : std::nullopt;
}

Result<Fd> connect_to(const Fd& socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  address_of(socket).copy(address.sun_path, sizeof address.sun_path - 1);
  Fd client{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), socket.label()};
  if (client.get() < 0 ||
      ::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return os_error(errno, "cannot connect to " + socket.label());
  return client;
}

Result<> knock(const Fd& socket) {
  const auto client = connect_to(socket);
  // Busy, or of another type.
  if (client || client.error().os_errno == EAGAIN || client.error().os_errno == EPROTOTYPE) return {};
  return Failure{client.error()};
}

}  // namespace

Result<Liveness> probe_socket(const Dir& dir, const std::string& name) {
  const auto socket = TRY(open_socket(dir, name));
  if (!socket || TRY(socket->stat()).mount != dir.mount()) return Liveness::NotASocket;
  const auto answered = knock(*socket);
  if (!answered && answered.error().os_errno == ECONNREFUSED) return Liveness::Dead;
  return answered.map([] { return Liveness::Live; });
}

Result<std::optional<Fd>> open_live_socket(const Root& root, const HostPath& path) {
  const Resolved resolved = TRY(root.resolve(path));
  const auto dir = resolved.is_directory() ? std::nullopt : TRY(root.open(Place::at(resolved.path.parent())));
  auto socket = dir ? TRY(open_socket(*dir, resolved.path.name())) : std::nullopt;
  if (socket) TRY(knock(*socket));
  return socket;
}

std::string address_of(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

Result<std::string> converse(const Fd& socket, std::string_view request,
                             const std::function<bool(const std::string&)>& whole, const Deadline& deadline) {
  const std::string what = "cannot talk to " + socket.label();
  const Fd client = TRY(connect_to(socket));
  TRY(client.write(request));
  std::string reply;
  for (std::array<char, 16384> chunk{}; !whole(reply);) {
    if (!process::wait_for(client.get(), deadline.left()))
      return fail(Errc::Timeout, what, "no answer in time");
    const ssize_t got = ::recv(client.get(), chunk.data(), chunk.size(), 0);
    if (got <= 0) return os_error(got < 0 ? errno : ECONNRESET, what);
    if (reply.append(chunk.data(), static_cast<std::size_t>(got)).size() > limits::kListingBytes)
      return os_error(EMSGSIZE, what);
  }
  return reply;
}

}  // namespace hosthook
