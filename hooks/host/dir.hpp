#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/path.hpp"
#include "host/fd.hpp"

namespace hosthook {

/// What `Dir::inspect` found at a name.
struct Inspected {
  FileState file;
  Stamp stamp;
};

/// An open directory of the host. Every operation takes one name and follows no symlink (rule 8).
class Dir {
 public:
  /// Opens the directory that stands for the host's `/`.
  [[nodiscard]] static Result<Dir> open_root(const std::string& path);

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] const Fd& handle() const { return fd_; }
  [[nodiscard]] const HostPath& path() const { return path_; }
  [[nodiscard]] std::uint64_t mount() const { return stat_.mount; }
  [[nodiscard]] std::uint64_t device() const { return stat_.stamp.device; }
  [[nodiscard]] const Timestamp& born() const { return stat_.born; }

  /// Names this very directory, by whatever path or mount it is reached. Empty if it lives in memory,
  /// where a reboot makes it anew.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] bool is(const Dir& other) const;
  [[nodiscard]] bool in_memory() const;
  [[nodiscard]] bool read_only() const;

  /// Empty if there is no such directory. A symlink is an error; a mount is the caller's to judge.
  [[nodiscard]] Result<std::optional<Dir>> child(const std::string& name) const;
  [[nodiscard]] Result<Dir> reopen() const;

  /// Empty if nothing is there.
  [[nodiscard]] Result<std::optional<Stat>> stat(const std::string& name) const;
  /// Hashes a file and reads its attributes. Empty if nothing is there; a mount point is an error.
  [[nodiscard]] Result<std::optional<Inspected>> inspect(const std::string& name) const;
  [[nodiscard]] Result<std::string> read_link(const std::string& name) const;
  [[nodiscard]] Result<Fd> open_file(const std::string& name) const;
  /// Sorted bytewise, as CNI runtimes sort configs.
  [[nodiscard]] Result<std::vector<std::string>> list() const;

  /// Takes a `flock` without waiting, and tells whether it could. It lasts as long as this object.
  [[nodiscard]] Result<bool> try_lock(bool exclusive) const;

  /// A mark is a shared lock on one byte of the directory, named by `key`. It needs no file, lasts as long
  /// as this object, and is seen from any mount or PID namespace.
  [[nodiscard]] Result<> mark(std::string_view key) const;
  [[nodiscard]] Result<bool> is_marked(std::string_view key) const;

  /// Tells whether this call made it.
  [[nodiscard]] Result<bool> make_directory(const std::string& name, unsigned mode) const;
  [[nodiscard]] Result<> set_attributes(const FileState& state) const;
  /// These two succeed if the name is already gone.
  [[nodiscard]] Result<> remove_file(const std::string& name) const;
  [[nodiscard]] Result<> remove_directory(const std::string& name) const;
  [[nodiscard]] Result<> sync() const { return fd_.sync(); }

 private:
  Dir(Fd fd, HostPath path, Stat stat) : fd_{std::move(fd)}, path_{std::move(path)}, stat_{std::move(stat)} {}
  [[nodiscard]] static Result<Dir> open(int dir, const std::string& name, int flags, HostPath path);

  Fd fd_;
  HostPath path_;
  Stat stat_;
};

[[nodiscard]] Failure mount_in_the_way(const HostPath& path);

}  // namespace hosthook
