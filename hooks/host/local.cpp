#include "host/local.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <future>

#include <boost/filesystem.hpp>
#include <fmt/format.h>

#include "base/path.hpp"

namespace hosthook::local {
namespace {

namespace fs = boost::filesystem;

TreeEntry entry_for(const fs::path& path, const fs::file_status& status, std::string_view relative) {
  TreeEntry entry{.path = path.string(), .names = split_path(relative)};
  if (fs::is_symlink(status)) {
    entry.content = {.kind = FileType::Symlink, .target = fs::read_symlink(path).string()};
    return entry;
  }
  entry.content = {.kind = FileType::Special, .mode = static_cast<unsigned>(status.permissions()) & 07777U};
  if (fs::is_regular_file(status)) entry.content.kind = FileType::File;
  if (fs::is_directory(status)) entry.content.kind = FileType::Directory;
  return entry;
}

void add_directories_behind(const fs::path& path, int hops, std::vector<std::string>& dirs) {
  boost::system::error_code ignored;
  fs::path dir = path.is_absolute() ? "/" : ".";
  for (const fs::path& name : path.relative_path()) {
    const fs::path next = dir / name;
    const fs::file_status status = fs::symlink_status(next, ignored);
    if (!fs::is_directory(status)) dirs.push_back(dir.string());
    if (fs::is_symlink(status) && hops > 0) {
      const fs::path target = fs::read_symlink(next, ignored);
      add_directories_behind(target.is_absolute() ? target : dir / target, hops - 1, dirs);
    }
    if (!fs::exists(status)) return;
    dir = next;
  }
}

void share_out(std::size_t count, std::size_t threads, const std::function<void(const NextIndex&)>& work) {
  std::atomic<std::size_t> taken = 0;
  const NextIndex next = [&] {
    const std::size_t index = taken++;
    return index < count ? std::optional{index} : std::nullopt;
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) {
    // `deferred` lets the run go on where no thread can be started.
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work, std::cref(next)));
  }
  work(next);
  for (auto& helper : helpers) helper.get();
}

}  // namespace

Result<std::string> read(const std::string& path, std::size_t max_bytes) {
  // Opened without blocking, so that a FIFO with no writer reads as empty instead of hanging.
  const Fd file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), path};
  if (file.get() < 0 || ::fcntl(file.get(), F_SETFL, 0) != 0) return os_error(errno, "cannot open " + path);
  return file.read_all(max_bytes);
}

Result<Fd> open_regular(const std::string& path) { return Fd::open_regular(AT_FDCWD, path, 0, path); }

Result<> overwrite(const std::string& path, std::string_view text) {
  const Fd file{::open(path.c_str(), O_WRONLY | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), path};
  if (file.get() < 0) return os_error(errno, "cannot open " + path);
  return file.write(text);
}

std::string beside(const std::string& file, const std::string& path) {
  return path.starts_with('/') ? path : (fs::path{file}.parent_path() / path).string();
}

Result<std::vector<TreeEntry>> walk(const std::string& top, std::size_t max_entries) {
  try {
    const fs::file_status status = fs::status(top);
    if (!fs::exists(status)) return os_error(ENOENT, "cannot read " + top);
    std::vector entries{entry_for(top, status, "")};
    if (!fs::is_directory(status)) return entries;
    for (const fs::directory_entry& found : fs::recursive_directory_iterator{top}) {
      const fs::path& path = found.path();
      entries.push_back(entry_for(path, fs::symlink_status(path), path.string().substr(top.size())));
      if (entries.size() > max_entries) {
        return fail(Errc::BadInput, "cannot read " + top, fmt::format("it holds over {} paths", max_entries));
      }
    }
    std::ranges::sort(entries, {}, &TreeEntry::names);
    return entries;
  } catch (const fs::filesystem_error& error) {
    return os_error(error.code().value(),
                    "cannot read " + (error.path1().empty() ? top : error.path1().string()));
  }
}

std::optional<Stamp> stamp_of(const std::string& path) {
  const Fd file{::open(path.c_str(), O_PATH | O_CLOEXEC), path};
  if (file.get() < 0) return std::nullopt;
  const auto stat = file.stat();
  return stat ? std::optional{stat->stamp} : std::nullopt;
}

std::vector<std::string> directories_behind(const std::string& path) {
  constexpr int kHops = 4;
  std::vector<std::string> dirs;
  add_directories_behind(path, kHops, dirs);
  return dirs;
}

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

std::string own_program() {
  return reinterpret_cast<const char*>(::getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
}

void in_parallel(std::size_t count, const std::function<void(const NextIndex&)>& work) {
  constexpr std::size_t kMostThreads = 4;  // We are a guest on a busy node.
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  share_out(count, std::min(static_cast<std::size_t>(CPU_COUNT(&cpus)), kMostThreads), work);
}

void wait_in_parallel(std::size_t count, std::size_t most, const std::function<void(std::size_t)>& work) {
  share_out(count, most, [&](const NextIndex& next) {
    while (const auto index = next()) work(*index);
  });
}

}  // namespace hosthook::local
