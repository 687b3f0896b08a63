#include "base/file_state.hpp"

#include "base/sha256.hpp"

namespace hosthook {

Content Content::of_text(std::string_view text, unsigned mode) {
  return {.kind = FileType::File, .sha256 = sha256_of(text), .mode = mode};
}

std::string_view describe(FileType kind) {
  switch (kind) {
    case FileType::File:
      return "a file";
    case FileType::Symlink:
      return "a symlink";
    case FileType::Directory:
      return "a directory";
    case FileType::Special:
      break;
  }
  return "a FIFO, socket or device";
}

}  // namespace hosthook
