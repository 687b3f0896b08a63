#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/path.hpp"

namespace hosthook {

struct RecipePath {
  int line = 0;
  HostPath path;
  std::optional<HostPath> base;  ///< The directory whose variable the path begins with, if any.
  std::string defaulted;         ///< An environment variable in it that is not set, and has its default.
};

/// Fills in `${hostCNIBinDir}`, `${hostCNINetDir}`, `${kubeletDir}` and `${env.NAME}`. The last may have a
/// type and a default, as in `${int:env.MTU:-1500}`. `$${` is a literal `${`. What is filled in is never
/// expanded again.
struct Variables {
  HostPath bin_dir;
  HostPath net_dir;
  HostPath kubelet_dir;
  std::function<std::optional<std::string>(const std::string&)> environment;
  /// Set when the recipe only says what to adopt, so that text which will never be written needs no values.
  bool paths_only = false;
  /// If set, a variable that has no value is no error. This is told of it, and it gets a stand-in: `0`,
  /// `false`, or for text `${env.NAME}` itself.
  std::function<void(const std::string& name, int line)> on_unset;

  [[nodiscard]] Result<std::string> expand(std::string_view text, int line) const;
  /// For the content of a file. In JSON, a value is escaped where it lands inside a string, and one with a
  /// type or a default cannot reach beyond its place outside a string either.
  [[nodiscard]] Result<std::string> expand_content(const HostPath& file, std::string_view text,
                                                   int line) const;
  [[nodiscard]] Result<RecipePath> expand_path(std::string_view text, int line) const;
};

/// True if the text is one `int:` or `bool:` variable and nothing else. It then expands to JSON of that type.
[[nodiscard]] bool is_typed_variable(std::string_view text);

/// How the stand-in for a text variable begins.
inline constexpr std::string_view kStandInOpens = "${env.";

}  // namespace hosthook
