#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/file_state.hpp"
#include "base/result.hpp"

namespace hosthook {

struct Stat {
  FileType kind = FileType::Special;
  unsigned mode = 0;
  Attributes attributes;  ///< Without extended attributes.
  Stamp stamp;
  Timestamp born;           ///< Zero where the filesystem does not say.
  std::uint64_t mount = 0;  ///< The mount id. A bind mount shares its parent's device, but not this.
};

/// An open file, and the name that errors call it by.
class Fd {
 public:
  Fd(int owned, std::string label) noexcept : fd_{owned}, label_{std::move(label)} {}
  Fd(Fd&& other) noexcept : fd_{std::exchange(other.fd_, -1)}, label_{std::move(other.label_)} {}
  Fd& operator=(Fd&& other) noexcept;
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  /// Opens a regular file to read. It never waits for a FIFO, and leaves the access time alone if it may.
  [[nodiscard]] static Result<Fd> open_regular(int dir, const std::string& path, int flags,
                                               std::string label);

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] Result<Stat> stat() const;
  [[nodiscard]] Result<std::string> read_all(std::size_t max_bytes) const;
  /// The first bytes, or all if there are fewer.
  [[nodiscard]] Result<std::string> read_head(std::size_t bytes) const;
  [[nodiscard]] bool is_on_a_noexec_mount() const;
  [[nodiscard]] Result<std::string> hash() const;

  [[nodiscard]] Result<> write(std::string_view bytes) const;
  [[nodiscard]] Result<> copy_from(const Fd& source) const;
  [[nodiscard]] Result<> sync() const;
  /// For a file that was written, since some filesystems report a failed write only here.
  [[nodiscard]] Result<> close();

 private:
  int fd_;
  std::string label_;
};

/// Like `lstat` of `name` in `dir`; an empty name means `dir` itself.
[[nodiscard]] Result<Stat> stat_at(int dir, const std::string& name, const std::string& label);

}  // namespace hosthook
