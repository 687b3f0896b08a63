#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/image.hpp"
#include "host/root.hpp"

/// Whether the kernel would run a file, judged without running it.
namespace hosthook {

/// The one defect that is not certain, since a kernel can be taught other formats.
inline constexpr std::string_view kUnknownFormat = "is neither a program nor a script that begins with #!";

/// What the first bytes of a program say.
struct ProgramHead {
  std::optional<std::string> defect;  ///< Such as "is empty". It is worded to follow the program's name.
  std::string interpreter;            ///< A script's, or a dynamic program's loader.
};

/// `size` is that of the whole file.
[[nodiscard]] ProgramHead read_program_head(std::string_view head, std::uint64_t size);

/// As many of its first bytes as `read_program_head` needs.
[[nodiscard]] Result<std::string> head_of(const Source& source);

/// Why root cannot run this regular file, worded to follow its name. Empty if nothing shows that.
[[nodiscard]] Result<std::optional<std::string>> why_it_cannot_run(const Root& root, const HostPath& path);
/// The same for a recipe's file, once it is at `path`.
[[nodiscard]] Result<std::optional<std::string>> why_it_would_not_run(const Root& root, const HostPath& path,
                                                                      const Image& image);

}  // namespace hosthook
