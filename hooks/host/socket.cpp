#include "host/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

namespace hosthook {

Result<Liveness> probe_socket(const Dir& dir, const std::string& name) {
  const std::string label = (dir.path() / name).str();
  const Fd file{::openat(dir.fd(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC), label};
  if (file.get() < 0 && errno == ENOENT) return Liveness::NotASocket;
  struct stat info{};
  if (file.get() < 0 || ::fstat(file.get(), &info) != 0) return os_error(errno, "cannot probe " + label);
  // Connecting to any other kind of file is refused too.
  if (!S_ISSOCK(info.st_mode) || TRY(file.stat()).mount != dir.mount()) return Liveness::NotASocket;

  // By its descriptor, since the path may be longer than an address, and must not be resolved again.
  sockaddr_un address{.sun_family = AF_UNIX};
  ("/proc/self/fd/" + std::to_string(file.get())).copy(address.sun_path, sizeof address.sun_path - 1);
  const Fd client{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), label};
  if (client.get() < 0) return os_error(errno, "cannot probe " + label);
  if (::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return Liveness::Live;
  if (errno == ECONNREFUSED) return Liveness::Dead;
  if (errno == EAGAIN || errno == EPROTOTYPE) return Liveness::Live;  // Busy, or of another type.
  return os_error(errno, "cannot probe " + label);
}

}  // namespace hosthook
