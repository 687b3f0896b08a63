#include "kinds/sysctls/host.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.hpp"
#include "host/local.hpp"
#include "host/root.hpp"

namespace hosthook::sysctl {
namespace {

bool is_the_kernels(const Fd& file) {
  struct statfs info{};
  return ::fstatfs(file.get(), &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

Failure not_mounted(const HostPath& path) {
  return fail(
      Errc::Obstructed, "cannot see the sysctl " + key_of(path),
      fmt::format("{0} is not mounted here; run on the node, or give a cluster command --host-path {0}",
                  group_of(path).str()));
}

/// The directory that holds a key. Empty if the kernel has none such.
Result<std::optional<Dir>> directory_of(const Root& root, const HostPath& path) {
  const HostPath top = HostPath::literal(kTop);
  for (HostPath above = path.parent(); top.contains(above); above = above.parent()) {
    auto dir = TRY(root.open(Place::at(above)));
    if (!dir) continue;
    if (!is_the_kernels(dir->handle())) break;
    return above == path.parent() ? std::move(dir) : std::nullopt;
  }
  return not_mounted(path);
}

Result<std::string> value_in(const Dir& dir, const HostPath& path) {
  const Fd file = TRY(dir.open_file(path.name()));
  if (!is_the_kernels(file)) return not_mounted(path);
  std::string text = TRY(file.read_all(limits::kMiB));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Result<> write_value(const Dir& dir, const HostPath& path, const std::string& value) {
  const Fd file{::openat(dir.fd(), path.name().c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC), path.str()};
  if (file.get() < 0) return os_error(errno, "cannot open " + path.str());
  return file.write(value + '\n');
}

std::vector<std::string> fields_of(std::string_view value) {
  std::istringstream stream{std::string{value}};
  return {std::istream_iterator<std::string>{stream}, {}};
}

}  // namespace

std::string key_of(const HostPath& path) {
  std::vector<std::string> names = path.names_below(HostPath::literal(kTop));
  for (std::string& name : names) std::ranges::replace(name, '.', '/');
  return fmt::format("{}", fmt::join(names, "."));
}

HostPath group_of(const HostPath& path) {
  const HostPath top = HostPath::literal(kTop);
  return top / path.names_below(top).front();
}

bool same_value(std::string_view left, std::string_view right) { return fields_of(left) == fields_of(right); }

Result<Reading> read(const Root& root, const HostPath& path) {
  const std::optional<Dir> dir = TRY(directory_of(root, path));
  const std::optional<Stat> found = dir ? TRY(dir->stat(path.name())) : std::nullopt;
  if (!dir || !found) return Reading{};
  const std::string what = "cannot use the sysctl " + key_of(path);
  if (found->kind != FileType::File) return fail(Errc::BadInput, what, "it is a group of keys");
  if ((found->mode & 0600U) != 0600U)
    return fail(Errc::BadInput, what, "the kernel does not let it be both read and set");
  return Reading{.value = TRY(value_in(*dir, path)), .read_only = dir->read_only()};
}

Result<> change(const Root& root, const HostPath& path, const std::string& from, const std::string& to) {
  const std::optional<Dir> dir = TRY(directory_of(root, path));
  if (!dir || value_in(*dir, path) != from) return changed_meanwhile("the sysctl " + key_of(path));
  const auto written = write_value(*dir, path, to);
  const std::string shown = TRY(value_in(*dir, path));
  if (written && same_value(shown, to)) return {};
  if (shown != from) TRY(write_value(*dir, path, from));
  const std::string what = fmt::format("cannot set the sysctl {} to '{}'", key_of(path), to);
  if (written) {
    return fail(Errc::System, what,
                fmt::format("the kernel shows that as '{}'", fmt::join(fields_of(shown), " ")),
                "write the whole value, as the kernel shows it");
  }
  return fail(Errc::System, what, "the kernel refuses it: " + written.error().cause,
              "give a value that this kernel takes, and run as root");
}

Result<Boot> current_boot() {
  Boot boot{.kernel = boost::trim_copy(TRY(local::read("/proc/sys/kernel/random/boot_id", limits::kMiB)))};
  // A namespace's inode number is used again at once. Its cookie never is.
  const Fd probe{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "a socket"};
  std::uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  if (::getsockopt(probe.get(), SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size) == 0) {
    boot.network = std::to_string(cookie);
  } else if (errno != ENOPROTOOPT) {
    return os_error(errno, "cannot tell which network namespace this is");
  }
  return boot;
}

}  // namespace hosthook::sysctl
