#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/fd.hpp"

/// The process's own surroundings, which in a container are not the host's: recipes and their sources,
/// the environment, the processors.
namespace hosthook::local {

/// Reads a file, or a pipe such as /dev/stdin.
[[nodiscard]] Result<std::string> read(const std::string& path, std::size_t max_bytes);
[[nodiscard]] Result<Fd> open_regular(const std::string& path);
/// Replaces the text of a file that exists, such as a container's termination log.
[[nodiscard]] Result<> overwrite(const std::string& path, std::string_view text);

/// `path` itself if it is absolute, or else taken from the directory that holds `file`.
[[nodiscard]] std::string beside(const std::string& file, const std::string& path);

struct TreeEntry {
  std::string path;
  std::vector<std::string> names;  ///< From the top of the tree; empty for the top itself.
  Content content;                 ///< Not hashed.
};

/// Lists `top`, which may be a symlink, and everything below it without following any. Parents come first.
[[nodiscard]] Result<std::vector<TreeEntry>> walk(const std::string& top, std::size_t max_entries);

/// Of what a path leads to. Empty if that cannot be seen.
[[nodiscard]] std::optional<Stamp> stamp_of(const std::string& path);

/// The directories that hold the file at `path`, each symlink on the way to it, and the first name on that
/// way that is missing. A change in one of them may change what the path leads to.
[[nodiscard]] std::vector<std::string> directories_behind(const std::string& path);

[[nodiscard]] std::optional<std::string> environment(const std::string& name);

/// The path that this program was started by. It needs no /proc, which a package's chroot may lack.
[[nodiscard]] std::string own_program();

/// Calls `work` on a few threads, which share the indexes below `count` by calling `next` until it is empty.
using NextIndex = std::function<std::optional<std::size_t>()>;
void in_parallel(std::size_t count, const std::function<void(const NextIndex& next)>& work);

/// For work that mostly waits: calls it with each index below `count`, on up to `most` threads.
void wait_in_parallel(std::size_t count, std::size_t most, const std::function<void(std::size_t)>& work);

}  // namespace hosthook::local
