#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file_state.hpp"
#include "base/path.hpp"

namespace hosthook {

struct Seen {
  enum class State : std::uint8_t { Absent, Present, Blocked };

  State state = State::Absent;
  FileState file;
  Stamp stamp;
  bool read_only = false;  ///< Its directory is, or would be, on a read-only mount.
  Shared<Error> obstacle;  ///< Why it is blocked: a mount, a symlink on the way, or a failed read.

  [[nodiscard]] bool absent() const { return state == State::Absent; }
  [[nodiscard]] bool present() const { return state == State::Present; }
  [[nodiscard]] bool blocked() const { return state == State::Blocked; }
  [[nodiscard]] bool is(FileType kind) const { return present() && file.content.kind == kind; }
  /// A file or a symlink: something that we can save and put back.
  [[nodiscard]] bool movable() const { return is(FileType::File) || is(FileType::Symlink); }
};

struct SeenBase {
  HostPath deepest;  ///< The base itself if it exists, or else its nearest ancestor that does.
  std::string identity;
  std::optional<HostPath> on_disk;  ///< If it is on a disk of its own.
  bool unmounted = false;           ///< It is a container's own directory, and not the host's.
};

struct Matches {
  std::vector<Place> paths;
  std::vector<Place> on_the_way;  ///< The directories, below the base, that the pattern led through.
};

/// The part of a node that a plan depends on, as it was at one moment. Keys are resolved paths.
struct Snapshot {
  std::map<HostPath, Seen> paths;
  std::map<HostPath, bool> missing;  ///< Paths that have nothing, each with whether its place is read-only.
  std::map<HostPath, SeenBase> bases;
  /// A missing directory lists as empty.
  std::map<HostPath, Result<std::vector<std::string>>> listings;
  /// Configs as the runtime would read them, through symlinks and mounts.
  std::map<HostPath, Result<std::string>> texts;
  /// The symlinks in bin dirs, whoever owns them.
  std::map<HostPath, std::string> links;
  std::map<HostPath, Result<Matches>> matches;
  bool assumed_writable = false;

  /// A path that nobody looked at is blocked, never absent (rule 10).
  [[nodiscard]] const Seen& at(const HostPath& path) const;

  /// Forgets which places are on a read-only mount.
  void assume_writable();

  /// The directories that lead to `place`, from the top, starting below what exists of its base.
  [[nodiscard]] std::vector<Place> lineage(const Place& place) const;
};

}  // namespace hosthook
