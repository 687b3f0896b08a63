#include "base/file_state.hpp"

#include "base/sha256.hpp"

namespace hosthook {

Content Content::of_text(std::string_view text, unsigned mode) {
  return {.kind = Kind::File, .sha256 = sha256_of(text), .mode = mode};
}

std::string_view describe(Kind kind) {
  switch (kind) {
    case Kind::File:
      return "a file";
    case Kind::Symlink:
      return "a symlink";
    case Kind::Directory:
      return "a directory";
    case Kind::Special:
      break;
  }
  return "a FIFO, socket or device";
}

}  // namespace hosthook
