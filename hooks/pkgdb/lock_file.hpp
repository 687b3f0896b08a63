#pragma once

#include <optional>
#include <string>

#include "base/path.hpp"
#include "manifest/packages.hpp"

namespace hosthook::pkgdb {

/// How one kind of file holds locks. All of these are pure, and an edit leaves other locks and comments as
/// they are.
struct LockFormat {
  /// The locks of this very package.
  Locks (*locks_in)(const std::string& text, const std::string& name);
  /// A lock whose wildcard takes in this package among others, and so would still allow other versions of it.
  std::optional<std::string> (*wildcard_for)(const std::string& text, const std::string& name);
  /// The text with these locks where the package's first one was, and none of its others.
  std::string (*with_locks)(const std::string& text, const std::string& name, const Locks& locks);
  /// One lock in a few words, for a person.
  std::string (*describe)(const std::string& lock);
};

/// The file in which dnf or yum keeps its locks.
struct LockFile {
  const LockFormat* format = nullptr;
  Place place;
  std::string text;
  /// Only dnf5's may be absent. `text` is then the header that we make it with.
  bool exists = true;

  [[nodiscard]] std::optional<std::string> wildcard_for(const std::string& name) const {
    return format->wildcard_for(text, name);
  }
};

}  // namespace hosthook::pkgdb
