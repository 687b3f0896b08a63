#include "host/file_lock.hpp"

#include <fcntl.h>

#include <cerrno>

namespace hosthook {

Result<std::optional<int>> lock_holder(const Root& root, const HostPath& path) {
  if (TRY(root.kind_of(path)) != FileType::File) return std::nullopt;
  const HostPath resolved = TRY(root.resolve(path)).path;
  const auto dir = TRY(root.open(Place::at(resolved.parent())));
  if (!dir) return std::nullopt;
  const Fd file = TRY(dir->open_file(resolved.name()));
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(file.get(), F_GETLK, &lock) != 0) return os_error(errno, "cannot test the lock " + path.str());
  return lock.l_type != F_UNLCK ? std::optional{lock.l_pid} : std::nullopt;
}

}  // namespace hosthook
