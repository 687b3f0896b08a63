#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/file_state.hpp"
#include "base/path.hpp"

namespace hosthook {

/// A file on the host, or in `STATE`, that must still be as it was when it was hashed.
struct HostSource {
  Place place;
  Stamp stamp;
};
/// The same on the process's own filesystem.
struct LocalSource {
  std::string path;
  Stamp stamp;
};
/// Where a file's bytes come from; a string is the bytes themselves. A symlink has none.
using Source = std::variant<std::string, HostSource, LocalSource>;

/// A file or symlink to be written.
struct Image {
  Content content;
  Source source;
  std::optional<Attributes> attributes;  ///< Absent: those of any new file.
};

/// What takes the place of `original` when we edit its text. It keeps the owner and the mode.
[[nodiscard]] inline Image edited(const Image& original, const std::string& text) {
  Image image{.content = Content::of_text(text, original.content.mode),
              .source = text,
              .attributes = original.attributes};
  if (image.attributes) image.attributes->times.reset();
  return image;
}

}  // namespace hosthook
