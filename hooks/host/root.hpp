#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "host/dir.hpp"

namespace hosthook {

struct Resolved {
  HostPath path;     ///< With every symlink followed. Its tail may not exist.
  HostPath deepest;  ///< The last directory on the way that does exist.
  [[nodiscard]] bool is_directory() const { return path == deepest; }
};

/// The host's file tree, wherever `--root` says it is. Nothing reached through it lies outside.
class Root {
 public:
  [[nodiscard]] static Result<Root> open(const std::string& path);

  /// Follows symlinks as the host would: an absolute target starts at this root, and `..` stops there.
  [[nodiscard]] Result<Resolved> resolve(const HostPath& path) const;

  /// Opens the directory at a place, under rule 8. Empty if there is none.
  [[nodiscard]] Result<std::optional<Dir>> open(const Place& dir) const;

  /// Reads a file as a program on the host would, through symlinks and mounts.
  /// Empty if no regular file is there.
  [[nodiscard]] Result<std::optional<std::string>> read(const HostPath& path, std::size_t max_bytes) const;

  /// The same, without reading it.
  [[nodiscard]] Result<std::optional<Fd>> open_file(const HostPath& path) const;

  /// What a path leads to, through symlinks and mounts. Empty if nothing.
  [[nodiscard]] Result<std::optional<FileType>> kind_of(const HostPath& path) const;
  /// Likewise. A missing directory lists as empty.
  [[nodiscard]] Result<std::vector<std::string>> list(const HostPath& dir) const;

  /// True if the path, or what exists of it, is on another mount than the root.
  [[nodiscard]] Result<bool> is_mounted_in(const HostPath& path) const;
  [[nodiscard]] Result<bool> is_mount_point(const HostPath& dir) const;

  [[nodiscard]] const Dir& top() const { return top_; }
  /// True if this is the `/` of our own process.
  [[nodiscard]] bool is_own() const;

 private:
  explicit Root(Dir top) : top_{std::move(top)} {}
  [[nodiscard]] Result<std::uint64_t> mount_of(const HostPath& path) const;

  Dir top_;
};

/// Remembers the directory that it opened last, since paths come sorted. For one thread.
class DirCursor {
 public:
  explicit DirCursor(const Root& root) : root_{&root} {}
  /// Null if there is no such directory.
  [[nodiscard]] Result<std::shared_ptr<const Dir>> open(const Place& dir);

 private:
  const Root* root_;
  Place place_;
  std::shared_ptr<const Dir> dir_;
};

}  // namespace hosthook
