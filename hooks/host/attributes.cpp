#include "host/attributes.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <sstream>

#include <fmt/format.h>

namespace hosthook {

/// The xattr calls have no form that takes a directory and a name.
std::string Inode::link_path() const { return fmt::format("/proc/self/fd/{}/{}", fd_, link_); }

Result<std::map<std::string, std::string>> Inode::xattrs() const {
  thread_local std::array<char, XATTR_SIZE_MAX> buffer;
  std::map<std::string, std::string> found;
  const ssize_t listed = link_.empty() ? ::flistxattr(fd_, buffer.data(), buffer.size())
                                       : ::llistxattr(link_path().c_str(), buffer.data(), buffer.size());
  // ENOENT: a chroot without /proc, where a symlink's attributes are out of reach.
  if (listed < 0 && (errno == ENOTSUP || errno == ENOENT)) return found;
  if (listed < 0) return os_error(errno, "cannot list the extended attributes of " + label_);

  std::istringstream names{std::string{buffer.data(), static_cast<std::size_t>(listed)}};
  for (std::string name; std::getline(names, name, '\0');) {
    const ssize_t size = link_.empty()
                             ? ::fgetxattr(fd_, name.c_str(), buffer.data(), buffer.size())
                             : ::lgetxattr(link_path().c_str(), name.c_str(), buffer.data(), buffer.size());
    if (size < 0) return os_error(errno, fmt::format("cannot read the attribute {} of {}", name, label_));
    found[name].assign(buffer.data(), static_cast<std::size_t>(size));
  }
  return found;
}

Result<> Inode::set_xattrs(const std::map<std::string, std::string>& wanted) const {
  const auto present = TRY(xattrs());
  for (const auto& [name, value] : present) {
    // A new file inherits its directory's default ACL. Its security label is the kernel's to give.
    if (wanted.contains(name) || !name.starts_with("system.posix_acl_")) continue;
    if (::fremovexattr(fd_, name.c_str()) != 0) return os_error(errno, "cannot clear the ACL of " + label_);
  }
  for (const auto& [name, value] : wanted) {
    if (const auto same = present.find(name); same != present.end() && same->second == value) continue;
    const int status = link_.empty()
                           ? ::fsetxattr(fd_, name.c_str(), value.data(), value.size(), 0)
                           : ::lsetxattr(link_path().c_str(), name.c_str(), value.data(), value.size(), 0);
    if (status != 0) return os_error(errno, fmt::format("cannot set the attribute {} of {}", name, label_));
  }
  return {};
}

Result<> Inode::apply(unsigned mode, const std::optional<Attributes>& attributes) const {
  // The owner comes first, since a change of owner clears setuid bits and file capabilities.
  if (attributes) {
    const Attributes now = TRY(stat_at(fd_, link_, label_)).attributes;
    if ((now.uid != attributes->uid || now.gid != attributes->gid) &&
        ::fchownat(fd_, link_.c_str(), attributes->uid, attributes->gid,
                   AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) != 0) {
      return os_error(errno, "cannot set the owner of " + label_);
    }
    TRY(set_xattrs(attributes->xattrs));
  }
  if (link_.empty() && ::fchmod(fd_, mode) != 0) return os_error(errno, "cannot set the mode of " + label_);
  if (!attributes || !attributes->times) return {};

  const auto& [accessed, modified] = *attributes->times;
  const std::array times{timespec{.tv_sec = accessed.seconds, .tv_nsec = accessed.nanoseconds},
                         timespec{.tv_sec = modified.seconds, .tv_nsec = modified.nanoseconds}};
  const int status = link_.empty() ? ::futimens(fd_, times.data())
                                   : ::utimensat(fd_, link_.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  if (status != 0) return os_error(errno, "cannot set the times of " + label_);
  return {};
}

}  // namespace hosthook
