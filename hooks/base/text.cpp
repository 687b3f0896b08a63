#include "base/text.hpp"

#include <algorithm>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

namespace hosthook {
namespace {

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return boost::replace_all_copy(quoted.substr(1, quoted.size() - 2), R"(\")", R"(")");
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    line += is_word(word, "._+-/=:,@") ? word : "'" + boost::replace_all_copy(word, "'", R"('"'"')") + "'";
  }
  return line;
}

std::string counted(std::size_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') || noun.ends_with('x') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string some_of(std::vector<std::string> names, std::size_t most) {
  const std::size_t more = names.size() - std::min(names.size(), most);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "), more == 0 ? "" : fmt::format(" and {} more", more));
}

std::string to_base64(std::string_view bytes) {
  const std::vector<unsigned char> in{bytes.begin(), bytes.end()};
  std::vector<unsigned char> out(((in.size() + 2) / 3 * 4) + 1);
  const int length = EVP_EncodeBlock(out.data(), in.data(), static_cast<int>(in.size()));
  return {out.begin(), out.begin() + length};
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.empty()) return "";
  const std::vector<unsigned char> in{text.begin(), text.end()};
  std::vector<unsigned char> out(in.size());
  const int padding = static_cast<int>(text.ends_with("=")) + static_cast<int>(text.ends_with("=="));
  const int length = EVP_DecodeBlock(out.data(), in.data(), static_cast<int>(in.size())) - padding;
  if (length < 0) return std::nullopt;
  return std::string{out.begin(), out.begin() + length};
}

bool is_installation_name(std::string_view name) {
  return name.size() <= 200 && is_word(name, "._+-") && is_word(name.substr(0, 1), "");
}

}  // namespace hosthook
