#include "host/dir.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include <fmt/format.h>

#include "base/sha256.hpp"
#include "host/attributes.hpp"

namespace hosthook {
namespace {

struct flock byte_for(std::string_view key, short type) {
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = std::stoll(sha256_of(key).substr(0, 15), nullptr, 16),
          .l_len = 1};
}

}  // namespace

Failure mount_in_the_way(const HostPath& path) {
  return fail(
      Errc::Obstructed, "cannot use " + path.str(), path.str() + " is a mount point",
      "hosthook does not enter a mount inside a directory that it manages; unmount it, then run again");
}

Result<Dir> Dir::open(int dir, const std::string& name, int flags, HostPath path) {
  const int raw = ::openat(dir, name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
  if (raw < 0) return os_error(errno, "cannot open the directory " + path.str());
  Fd fd{raw, path.str()};
  Stat stat = TRY(fd.stat());
  return Dir{std::move(fd), std::move(path), std::move(stat)};
}

Result<Dir> Dir::open_root(const std::string& path) { return open(AT_FDCWD, path, 0, {}); }

Result<Dir> Dir::reopen() const { return open(fd(), ".", 0, path_); }

Result<std::optional<Dir>> Dir::child(const std::string& name) const {
  auto dir = open(fd(), name, O_NOFOLLOW, path_ / name);
  if (dir) return std::optional{*std::move(dir)};
  const int number = dir.error().os_errno;
  if (number == ENOENT) return std::nullopt;
  if (number != ENOTDIR && number != ELOOP) return Failure{dir.error()};
  const auto found = TRY(stat(name));
  if (!found || found->kind != FileType::Symlink) return std::nullopt;
  const std::string link = (path_ / name).str();
  return fail(Errc::Obstructed, "cannot enter " + link, link + " is a symlink",
              "hosthook does not follow a symlink inside a directory that it manages; remove the symlink, "
              "then run again");
}

std::string Dir::identity() const {
  if (in_memory()) return {};
  return fmt::format("{}@{}.{:09}", stat_.stamp.inode, stat_.born.seconds, stat_.born.nanoseconds);
}

bool Dir::is(const Dir& other) const {
  return stat_.stamp.device == other.stat_.stamp.device && stat_.stamp.inode == other.stat_.stamp.inode;
}

bool Dir::in_memory() const {
  struct statfs info{};
  return ::fstatfs(fd(), &info) == 0 &&
         (info.f_type == TMPFS_MAGIC || std::cmp_equal(info.f_type, RAMFS_MAGIC));
}

bool Dir::read_only() const {
  struct statvfs info{};
  return ::fstatvfs(fd(), &info) == 0 && (info.f_flag & ST_RDONLY) != 0;
}

Result<std::optional<Stat>> Dir::stat(const std::string& name) const {
  auto found = stat_at(fd(), name, (path_ / name).str());
  if (!found && found.error().os_errno == ENOENT) return std::nullopt;
  return std::optional{TRY(std::move(found))};
}

Result<std::optional<Inspected>> Dir::inspect(const std::string& name) const {
  const auto found = TRY(stat(name));
  if (!found) return std::nullopt;
  if (found->mount != mount()) return mount_in_the_way(path_ / name);

  Inspected seen{.file = {.content = {.kind = found->kind, .mode = found->mode},
                          .attributes = found->attributes,
                          .birth = {.inode = found->stamp.inode, .time = found->born}},
                 .stamp = found->stamp};
  auto& [content, attributes, birth] = seen.file;
  if (content.kind == FileType::File) {
    const Fd file = TRY(open_file(name));
    content.sha256 = TRY(file.hash());
    attributes.xattrs = TRY(Inode{file}.xattrs());
  } else if (content.kind == FileType::Symlink) {
    content.target = TRY(read_link(name));
    attributes.xattrs = TRY(Inode{fd_, name}.xattrs());
  } else if (content.kind == FileType::Directory) {
    const Dir dir = TRY(open(fd(), name, O_NOFOLLOW, path_ / name));
    attributes.xattrs = TRY(Inode{dir.fd_}.xattrs());
  }
  return std::optional{std::move(seen)};
}

Result<std::string> Dir::read_link(const std::string& name) const {
  std::string target(PATH_MAX, '\0');
  const ssize_t length = ::readlinkat(fd(), name.c_str(), target.data(), target.size());
  if (length < 0) return os_error(errno, "cannot read the symlink " + (path_ / name).str());
  return target.substr(0, static_cast<std::size_t>(length));
}

Result<Fd> Dir::open_file(const std::string& name) const {
  return Fd::open_regular(fd(), name, O_NOFOLLOW, (path_ / name).str());
}

Result<std::vector<std::string>> Dir::list() const {
  const std::string what = "cannot list " + path_.str();
  const int copy = ::openat(fd(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (copy < 0) return os_error(errno, what);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream{::fdopendir(copy), ::closedir};
  if (!stream) {
    const Fd unused{copy, what};
    return os_error(errno, what);
  }
  std::vector<std::string> names;
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    if (is_file_name(entry->d_name)) names.emplace_back(entry->d_name);
  }
  if (errno != 0) return os_error(errno, what);
  std::ranges::sort(names);
  return names;
}

Result<bool> Dir::try_lock(bool exclusive) const {
  if (::flock(fd(), (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return os_error(errno, "cannot lock " + path_.str());
}

Result<> Dir::mark(std::string_view key) const {
  struct flock byte = byte_for(key, F_RDLCK);
  if (::fcntl(fd(), F_OFD_SETLK, &byte) != 0) return os_error(errno, "cannot lock " + path_.str());
  return {};
}

Result<bool> Dir::is_marked(std::string_view key) const {
  struct flock byte = byte_for(key, F_WRLCK);
  if (::fcntl(fd(), F_OFD_GETLK, &byte) != 0)
    return os_error(errno, "cannot test the locks on " + path_.str());
  return byte.l_type != F_UNLCK;
}

Result<bool> Dir::make_directory(const std::string& name, unsigned mode) const {
  if (::mkdirat(fd(), name.c_str(), mode) == 0) return true;
  if (errno == EEXIST) return false;
  return os_error(errno, "cannot create the directory " + (path_ / name).str());
}

Result<> Dir::set_attributes(const FileState& state) const {
  return Inode{fd_}.apply(state.content.mode, state.attributes);
}

Result<> Dir::remove_file(const std::string& name) const {
  if (::unlinkat(fd(), name.c_str(), 0) == 0 || errno == ENOENT) return {};
  return os_error(errno, "cannot remove " + (path_ / name).str());
}

Result<> Dir::remove_directory(const std::string& name) const {
  if (::unlinkat(fd(), name.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT) return {};
  return os_error(errno, "cannot remove the directory " + (path_ / name).str());
}

}  // namespace hosthook
