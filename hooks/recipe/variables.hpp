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
};

/// Fills in `${hostCNIBinDir}`, `${hostCNINetDir}`, `${kubeletDir}` and `${env.NAME}`.
/// `$${` is a literal `${`. What is filled in is never expanded again.
struct Variables {
  HostPath bin_dir;
  HostPath net_dir;
  HostPath kubelet_dir;
  std::function<std::optional<std::string>(const std::string&)> environment;
  /// Set when the recipe only says what to adopt, so that text which will never be written needs no values.
  bool paths_only = false;

  [[nodiscard]] Result<std::string> expand(std::string_view text, int line) const;
  /// Like `expand`, but a value that lands inside a JSON string is escaped, and so cannot end the string.
  [[nodiscard]] Result<std::string> expand_json(std::string_view text, int line) const;
  [[nodiscard]] Result<RecipePath> expand_path(std::string_view text, int line) const;
};

}  // namespace hosthook
