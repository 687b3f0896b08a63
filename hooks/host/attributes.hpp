#pragma once

#include <map>
#include <optional>
#include <string>

#include "host/fd.hpp"

namespace hosthook {

/// Reads and sets the attributes of an open file, or of a symlink, which cannot be opened.
class Inode {
 public:
  explicit Inode(const Fd& file) : fd_{file.get()}, label_{file.label()} {}
  Inode(const Fd& dir, const std::string& link) : Inode{dir.get(), link, dir.label() + "/" + link} {}
  Inode(int dir, std::string link, std::string label)
      : fd_{dir}, link_{std::move(link)}, label_{std::move(label)} {}

  [[nodiscard]] Result<std::map<std::string, std::string>> xattrs() const;

  /// Sets only what differs, so that a run needs no privilege for what is already right.
  [[nodiscard]] Result<> apply(unsigned mode, const std::optional<Attributes>& attributes) const;

 private:
  [[nodiscard]] Result<> set_xattrs(const std::map<std::string, std::string>& wanted) const;
  [[nodiscard]] std::string link_path() const;

  int fd_;
  std::string link_;
  std::string label_;
};

}  // namespace hosthook
