#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/dir.hpp"

namespace hosthook {

/// A file or symlink under a temp name, on its way to a real one in the same directory (rule 2).
/// One that is never published removes itself.
class StagedFile {
 public:
  /// A symlink is complete at once. A file starts empty and private: fill it through `file()`.
  [[nodiscard]] static Result<StagedFile> create(std::shared_ptr<const Dir> dir, std::string temp_name,
                                                 std::string name, const Content& content);
  StagedFile(StagedFile&&) noexcept = default;
  StagedFile& operator=(StagedFile&&) = delete;
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  [[nodiscard]] const Dir& dir() const { return *dir_; }
  [[nodiscard]] const Fd& file() const { return file_; }

  /// Sets the attributes and starts writing to disk, so that many files can share the wait in `flush`.
  [[nodiscard]] Result<> seal(unsigned mode, const std::optional<Attributes>& attributes) const;
  [[nodiscard]] Result<> flush();
  /// Renames it into place. Unless `replace` is set, a name that has appeared is left alone (EEXIST).
  /// The rename is durable once the caller syncs the directory.
  [[nodiscard]] Result<> publish(bool replace);

 private:
  StagedFile(std::shared_ptr<const Dir> dir, std::string temp_name, std::string name, Fd file)
      : dir_{std::move(dir)},
        temp_name_{std::move(temp_name)},
        name_{std::move(name)},
        file_{std::move(file)} {}
  [[nodiscard]] bool is_symlink() const { return file_.get() < 0; }

  std::shared_ptr<const Dir> dir_;  ///< Null once published.
  std::string temp_name_;
  std::string name_;
  Fd file_;
};

}  // namespace hosthook
