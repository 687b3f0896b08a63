#include "kinds/sysctls/host.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <net/if.h>
#include <sys/socket.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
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

/// The directory that has one for each link, such as `/proc/sys/net/ipv4/conf`.
HostPath links_beside(const HostPath& path) {
  return group_of(path) / path.names_below(group_of(path)).front() / "conf";
}

/// What a key that is for every link is called for one link.
std::string name_for_one_link(const HostPath& path) {
  return path.name() == "ip_forward" ? "forwarding" : path.name();
}

/// The kernel turns this off when a node begins to forward, and on when it stops.
HostPath redirects_key() { return HostPath::literal("/proc/sys/net/ipv4/conf/all/accept_redirects"); }

std::string index_of_link(const HostPath& path) {
  const std::vector<std::string> names = path.names_below(HostPath::literal(kTop));
  const bool is_of_a_link =
      names.size() == 5 && names[0] == "net" && (names[2] == "conf" || names[2] == "neigh");
  const unsigned index = is_of_a_link ? ::if_nametoindex(names[3].c_str()) : 0;
  return index != 0 ? std::to_string(index) : "";
}

Result<std::map<HostPath, std::string>> neighbours_of(const Root& root, const HostPath& path,
                                                      const std::string& value) {
  std::vector<HostPath> candidates{redirects_key()};
  for (const std::string& link : TRY(root.list(links_beside(path))))
    candidates.push_back(links_beside(path) / link / name_for_one_link(path));
  std::map<HostPath, std::string> found;
  for (const HostPath& other : candidates) {
    // A pod's link may go at any moment.
    const auto dir =
        overwrites(path, other) ? directory_of(root, other).value_or(std::nullopt) : std::nullopt;
    const std::string own = dir ? value_in(*dir, other).value_or("") : "";
    if (!own.empty() && (own != value || other == redirects_key())) found[other] = own;
  }
  return found;
}

}  // namespace

std::string Boot::of(const HostPath& path) const {
  return kernel + '/' + (group_of(path).name() == "net" || is_a_containers_own(path) ? network : "");
}

bool is_a_containers_own(const HostPath& path) {
  constexpr std::array kPrefixes{"kernel.shm",      "kernel.msg",        "kernel.sem",     "fs.mqueue.",
                                 "kernel.hostname", "kernel.domainname", "kernel.pid_max", "user."};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return key_of(path).starts_with(prefix); });
}

bool is_for_every_link(const HostPath& path) {
  constexpr std::array kKeys{"net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding",
                             "net.ipv6.conf.all.disable_ipv6",
                             "net.ipv6.conf.all.ignore_routes_with_linkdown"};
  return std::ranges::count(kKeys, key_of(path)) != 0;
}

bool overwrites(const HostPath& path, const HostPath& other) {
  if (!is_for_every_link(path) || !links_beside(path).contains(other)) return false;
  return other == redirects_key() ||
         (other.name() == name_for_one_link(path) && other.parent().name() != "all");
}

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
  const std::string value = TRY(value_in(*dir, path));
  Reading reading{.value = value, .read_only = dir->read_only(), .link = index_of_link(path)};
  if (is_for_every_link(path)) reading.neighbours = TRY(neighbours_of(root, path, value));
  return reading;
}

Result<> apply(const Root& root, const Change& change) {
  const auto& [path, expected, to] = change;
  const std::optional<Dir> dir = TRY(directory_of(root, path));
  if (!dir) return expected ? changed_meanwhile("the sysctl " + key_of(path)) : Result<>{};
  const std::string from = TRY(value_in(*dir, path));
  if (same_value(from, to)) return {};
  if (expected && from != *expected) return changed_meanwhile("the sysctl " + key_of(path));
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
  return Failure{Error{.code = Errc::System,
                       .what = what,
                       .cause = "the kernel refuses it: " + written.error().cause,
                       .remedy = "give a value that this kernel takes, and run as root",
                       .os_errno = written.error().os_errno}};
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
