#include "host/mounts.hpp"

#include <sys/mount.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <sstream>
#include <thread>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "host/local.hpp"
#include "host/socket.hpp"

namespace hosthook {
namespace {

Result<> unmount_now(const Root& root, const HostPath& path, const std::optional<HostPath>& inside) {
  const std::string what = "cannot unmount " + path.str();
  if (const auto outer = inside ? TRY(root.open(Place::at(*inside))) : std::nullopt) {
    if (::mount(nullptr, address_of(outer->handle()).c_str(), nullptr, MS_REC | MS_SLAVE, nullptr) != 0)
      return os_error(errno, what);
  }
  const auto parent = TRY(root.open(Place::at(path.parent())));
  if (!parent) return os_error(ENOENT, what);
  if (::umount2((address_of(parent->handle()) + '/' + path.name()).c_str(), UMOUNT_NOFOLLOW) != 0)
    return os_error(errno, what);
  return {};
}

}  // namespace

std::string unescaped_mount_path(std::string text) {
  for (const char c : {' ', '\t', '\n', '\\'})
    boost::replace_all(text, fmt::format("\\{:03o}", static_cast<int>(c)), std::string{c});
  return text;
}

Result<std::vector<Mount>> parse_mountinfo(std::string_view text) {
  constexpr std::size_t kMountPoint = 4;
  std::vector<Mount> mounts;
  std::istringstream lines{std::string{text}};
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> words;
    boost::split(words, line, [](char c) { return c == ' '; });
    const auto dash =
        words.size() > kMountPoint ? std::find(words.begin() + kMountPoint, words.end(), "-") : words.end();
    const auto path =
        words.end() - dash > 1 ? HostPath::parse(unescaped_mount_path(words[kMountPoint])) : Failure{Error{}};
    if (!path)
      return fail(Errc::System, "cannot list the mounts",
                  fmt::format("line {} is not a mount", mounts.size() + 1));
    mounts.push_back({.path = *path,
                      .type = *std::next(dash),
                      .id = words.front(),
                      .source = HostPath{}.follow(unescaped_mount_path(words[kMountPoint - 1]))});
  }
  return mounts;
}

Result<std::vector<Mount>> list_mounts(const Root& root) {
  boost::system::error_code error;
  const HostPath top =
      HostPath{}.follow(boost::filesystem::read_symlink(address_of(root.top().handle()), error).string());
  if (error) return os_error(error.value(), "cannot list the mounts");

  std::vector<Mount> mounts;
  for (Mount& mount :
       TRY(local::read("/proc/self/mountinfo", limits::kListingBytes).and_then(parse_mountinfo))) {
    if (top.contains(mount.path))
      mounts.push_back({.path = mount.path.moved(top, {}), .type = std::move(mount.type)});
  }
  if (top.is_root()) return mounts;
  const auto text =
      root.read(HostPath::literal("/proc/1/mountinfo"), limits::kListingBytes).value_or(std::nullopt);
  for (Mount& mount : TRY(parse_mountinfo(text.value_or("")))) {
    if (std::ranges::count(mounts, mount.path, &Mount::path) == 0) mounts.push_back(std::move(mount));
  }
  return mounts;
}

Result<> unmount(const Root& root, const HostPath& path, const std::optional<HostPath>& inside,
                 Duration timeout) {
  // A dead NFS server blocks these calls for good, so they get a thread that can be left behind.
  std::packaged_task<Result<>()> task{[own = TRY(Root::open(address_of(root.top().handle()))), path, inside] {
    return unmount_now(own, path, inside);
  }};
  auto result = task.get_future();
  std::thread{std::move(task)}.detach();
  if (result.wait_for(timeout) == std::future_status::ready) return result.get();
  return fail(Errc::Timeout, "cannot unmount " + path.str(), "its filesystem does not answer");
}

}  // namespace hosthook
