#pragma once

#include <string_view>
#include <vector>

/// Taking apart what package managers print and store. Results point into their argument.
namespace hosthook::pkgdb {

inline constexpr std::string_view kBlanks = " \t\r\n";

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Every part, so that joining them gives the text back.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
/// The parts that are not empty.
[[nodiscard]] std::vector<std::string_view> words_of(std::string_view text,
                                                     std::string_view separators = kBlanks);

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace hosthook::pkgdb
