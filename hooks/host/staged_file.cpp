#include "host/staged_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "host/attributes.hpp"

namespace hosthook {

Result<StagedFile> StagedFile::create(std::shared_ptr<const Dir> dir, std::string temp_name, std::string name,
                                      const Content& content) {
  std::string label = (dir->path() / name).str();
  const bool symlink = content.kind == FileType::Symlink;
  const int status =
      symlink ? ::symlinkat(content.target.c_str(), dir->fd(), temp_name.c_str())
              : ::openat(dir->fd(), temp_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (status < 0) return os_error(errno, "cannot create " + label);
  return StagedFile{std::move(dir), std::move(temp_name), std::move(name),
                    Fd{symlink ? -1 : status, std::move(label)}};
}

StagedFile::~StagedFile() {
  if (dir_) ::unlinkat(dir_->fd(), temp_name_.c_str(), 0);  // If this fails too, the next run sweeps it up.
}

Result<> StagedFile::seal(unsigned mode, const std::optional<Attributes>& attributes) const {
  if (is_symlink()) return Inode{dir_->fd(), temp_name_, file_.label()}.apply(mode, attributes);
  TRY(Inode{file_}.apply(mode, attributes));
  ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);  // Only a hint; fsync reports the errors.
  return {};
}

Result<> StagedFile::flush() {
  if (is_symlink()) return dir_->sync();
  TRY(file_.sync());
  return file_.close();
}

Result<> StagedFile::publish(bool replace) {
  const int dir = dir_->fd();
  int status = ::renameat2(dir, temp_name_.c_str(), dir, name_.c_str(), replace ? 0 : RENAME_NOREPLACE);
  // Some filesystems, NFS among them, lack RENAME_NOREPLACE. The caller has just seen the name free.
  if (status != 0 && errno == EINVAL) status = ::renameat(dir, temp_name_.c_str(), dir, name_.c_str());
  if (status != 0) return os_error(errno, "cannot put " + file_.label() + " in place");
  dir_.reset();
  return {};
}

}  // namespace hosthook
