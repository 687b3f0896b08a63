#include "host/fd.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"

namespace hosthook {
namespace {

/// Passes the file's bytes to `consume` until that returns false.
template <class Consumer>
Result<> read_chunks(const Fd& file, Consumer consume) {
  thread_local std::array<char, 65536> buffer;
  for (;;) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), buffer.size()));
    if (got < 0) return os_error(errno, "cannot read " + file.label());
    if (got == 0 || !consume(std::string_view{buffer.data(), static_cast<std::size_t>(got)})) return {};
  }
}

FileType kind_of(unsigned mode) {
  if (S_ISREG(mode)) return FileType::File;
  if (S_ISLNK(mode)) return FileType::Symlink;
  return S_ISDIR(mode) ? FileType::Directory : FileType::Special;
}

Timestamp timestamp(const statx_timestamp& time) {
  return {.seconds = time.tv_sec, .nanoseconds = time.tv_nsec};
}

/// Before Linux 5.8, `statx` has no mount id.
Result<std::uint64_t> mount_id_from_proc(int dir, const std::string& name, const std::string& label) {
  const std::string what = "cannot tell which mount holds " + label;
  const Fd handle{name.empty() ? ::fcntl(dir, F_DUPFD_CLOEXEC, 0)
                               : ::openat(dir, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC),
                  label};
  if (handle.get() < 0) return os_error(errno, what);
  const std::string path = fmt::format("/proc/self/fdinfo/{}", handle.get());
  const Fd info{::open(path.c_str(), O_RDONLY | O_CLOEXEC), path};
  const std::string text = info.read_all(limits::kMiB).value_or("");
  constexpr std::string_view kKey = "mnt_id:\t";
  const std::size_t at = text.find(kKey);
  if (at == std::string::npos) {
    return fail(Errc::System, what, "this kernel tells only through /proc", "mount /proc, then run again");
  }
  const std::string_view digits = std::string_view{text}.substr(at + kKey.size());
  std::uint64_t id = 0;
  std::from_chars(digits.begin(), digits.end(), id);
  return id;
}

}  // namespace

Fd& Fd::operator=(Fd&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(label_, other.label_);
  return *this;
}

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Result<Fd> Fd::open_regular(int dir, const std::string& path, int flags, std::string label) {
  flags |= O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  int fd = ::openat(dir, path.c_str(), flags | O_NOATIME);
  if (fd < 0 && errno == EPERM) fd = ::openat(dir, path.c_str(), flags);
  if (fd < 0) return os_error(errno, "cannot open " + label);
  Fd file{fd, std::move(label)};
  const FileType kind = TRY(file.stat()).kind;
  if (kind != FileType::File) {
    return fail(Errc::Obstructed, "cannot read " + file.label(), fmt::format("it is {}", describe(kind)));
  }
  return file;
}

Result<Stat> stat_at(int dir, const std::string& name, const std::string& label) {
  struct statx raw{};
  if (::statx(dir, name.c_str(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT,
              STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &raw) != 0) {
    return os_error(errno, "cannot inspect " + label);
  }
  const std::uint64_t mount =
      (raw.stx_mask & STATX_MNT_ID) != 0 ? raw.stx_mnt_id : TRY(mount_id_from_proc(dir, name, label));
  return Stat{.kind = kind_of(raw.stx_mode),
              .mode = S_ISLNK(raw.stx_mode) ? 0U : raw.stx_mode & 07777U,
              .attributes = {.uid = raw.stx_uid,
                             .gid = raw.stx_gid,
                             .times = Times{.accessed = timestamp(raw.stx_atime),
                                            .modified = timestamp(raw.stx_mtime)}},
              .stamp = {.device = makedev(raw.stx_dev_major, raw.stx_dev_minor),
                        .inode = raw.stx_ino,
                        .size = raw.stx_size,
                        .changed = timestamp(raw.stx_ctime)},
              .born = (raw.stx_mask & STATX_BTIME) != 0 ? timestamp(raw.stx_btime) : Timestamp{},
              .mount = mount};
}

Result<Stat> Fd::stat() const { return stat_at(fd_, "", label_); }

Result<std::string> Fd::read_all(std::size_t max_bytes) const {
  std::string text;
  TRY(read_chunks(*this, [&](std::string_view chunk) { return text.append(chunk).size() <= max_bytes; }));
  if (text.size() > max_bytes) {
    return fail(Errc::BadInput, "cannot read " + label_,
                fmt::format("it is larger than {} MiB", max_bytes / limits::kMiB));
  }
  return text;
}

Result<std::string> Fd::read_head(std::size_t bytes) const {
  std::string head(bytes, '\0');
  const ssize_t got = ::pread(fd_, head.data(), bytes, 0);
  if (got < 0) return os_error(errno, "cannot read " + label_);
  head.resize(static_cast<std::size_t>(got));
  return head;
}

bool Fd::is_on_a_noexec_mount() const {
  struct statvfs mount{};
  return ::fstatvfs(fd_, &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
}

Result<std::string> Fd::hash() const {
  Sha256 hash;
  TRY(read_chunks(*this, [&](std::string_view chunk) {
    hash.add(chunk);
    return true;
  }));
  return hash.finish();
}

Result<> Fd::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(::write(fd_, bytes.data(), bytes.size()));
    if (put < 0) return os_error(errno, "cannot write " + label_);
    bytes.remove_prefix(static_cast<std::size_t>(put));
  }
  return {};
}

Result<> Fd::copy_from(const Fd& source) const {
  for (;;) {
    const ssize_t put = TEMP_FAILURE_RETRY(::sendfile(fd_, source.fd_, nullptr, 1024 * limits::kMiB));
    if (put < 0) return os_error(errno, fmt::format("cannot copy {} to {}", source.label_, label_));
    if (put == 0) return {};
  }
}

Result<> Fd::sync() const {
  if (::fsync(fd_) != 0) return os_error(errno, "cannot flush " + label_ + " to disk");
  return {};
}

Result<> Fd::close() {
  if (::close(std::exchange(fd_, -1)) != 0) return os_error(errno, "cannot finish writing " + label_);
  return {};
}

}  // namespace hosthook
