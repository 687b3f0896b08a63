#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hosthook {

/// Escapes control characters and bytes that are not UTF-8, so that any text is safe on one terminal line.
[[nodiscard]] std::string printable(std::string_view text);

/// A command as someone could paste it into a shell.
[[nodiscard]] std::string shell_line(const std::vector<std::string>& words);

/// "1 file", "2 files", "2 sandboxes".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

/// "a, b, c", or with `most` 2, "a, b and 1 more".
[[nodiscard]] std::string some_of(std::vector<std::string> names, std::size_t most = 10);

[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

/// What an installation may be called: `[A-Za-z0-9][A-Za-z0-9._+-]{0,199}`.
[[nodiscard]] bool is_installation_name(std::string_view name);
inline constexpr std::string_view kNameRule =
    "a name is a letter or digit, then up to 199 letters, digits or any of . _ + -";

}  // namespace hosthook
