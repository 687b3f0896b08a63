#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace hosthook {

enum class FileType : std::uint8_t { File, Symlink, Directory, Special };

/// What a path holds, as far as ownership goes.
struct Content {
  FileType kind = FileType::File;
  std::string sha256;  ///< Of a file.
  std::string target;  ///< Of a symlink.
  unsigned mode = 0;   ///< Permission bits; always 0 for a symlink.

  [[nodiscard]] static Content of_text(std::string_view text, unsigned mode);

  /// The proof of rule 4. A changed mode does not make a file someone else's.
  [[nodiscard]] bool same_bytes(const Content& other) const {
    return kind == other.kind && sha256 == other.sha256 && target == other.target;
  }
  friend bool operator==(const Content&, const Content&) = default;
};

struct Timestamp {
  std::int64_t seconds = 0;
  std::uint32_t nanoseconds = 0;
  friend auto operator<=>(const Timestamp&, const Timestamp&) = default;
};

struct Times {
  Timestamp accessed;
  Timestamp modified;
  friend bool operator==(const Times&, const Times&) = default;
};

/// The rest of what rule 5 gives back.
struct Attributes {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::optional<Times> times;  ///< Absent: the time of writing.
  std::map<std::string, std::string> xattrs;
  friend bool operator==(const Attributes&, const Attributes&) = default;
};

/// Tells one file from any other, under whatever name. An edit in place keeps it, and a copy gets its own.
struct Birth {
  std::uint64_t inode = 0;
  Timestamp time;  ///< Zero where the filesystem does not say.

  [[nodiscard]] bool known() const { return time != Timestamp{}; }
  /// False unless both are known.
  [[nodiscard]] bool is(const Birth& other) const { return known() && *this == other; }
  friend auto operator<=>(const Birth&, const Birth&) = default;
};

struct FileState {
  Content content;
  Attributes attributes;
  Birth birth;
  friend bool operator==(const FileState&, const FileState&) = default;
};

/// Changes whenever a file does, so an equal stamp saves hashing it twice in one run. Never stored.
struct Stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  Timestamp changed;
  friend bool operator==(const Stamp&, const Stamp&) = default;
};

/// "a file", "a symlink" and so on, for messages.
[[nodiscard]] std::string_view describe(FileType kind);

}  // namespace hosthook
