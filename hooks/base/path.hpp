#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "base/shared.hpp"

namespace hosthook {

/// A path as the host sees it, whatever `--root` is.
///
/// From construction it is absolute and has no empty, `.` or `..` component, no NUL and no trailing slash.
/// Names are bytes and need not be UTF-8. A directory sorts before everything in it.
class HostPath {
 public:
  HostPath() = default;

  /// Drops `.` and extra slashes. Refuses `..`, whose meaning depends on symlinks.
  [[nodiscard]] static Result<HostPath> parse(std::string_view text);

  /// For paths that the program itself spells. Throws if `parse` would refuse.
  [[nodiscard]] static HostPath literal(std::string_view text);

  /// Appends one name. Throws unless `is_file_name(name)`.
  [[nodiscard]] HostPath operator/(std::string_view name) const;

  /// Where a symlink in this directory points, judged by its text alone.
  [[nodiscard]] HostPath follow(std::string_view target) const;

  [[nodiscard]] HostPath parent() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_root() const { return str().size() == 1; }

  /// True for this path and all below it.
  [[nodiscard]] bool contains(const HostPath& other) const;

  /// The names that lead here from `ancestor`, which must contain this path.
  [[nodiscard]] std::vector<std::string> names_below(const HostPath& ancestor) const;

  /// This path once `from` has moved to `to`; unchanged if it is not inside `from`.
  [[nodiscard]] HostPath moved(const HostPath& from, const HostPath& to) const;

  [[nodiscard]] const std::string& str() const { return text_ ? *text_ : root_text(); }
  friend bool operator==(const HostPath& left, const HostPath& right) { return left.str() == right.str(); }
  friend std::strong_ordering operator<=>(const HostPath& left, const HostPath& right) {
    return left.str() <=> right.str();
  }

 private:
  explicit HostPath(std::string text) : text_{std::move(text)} {}
  static const std::string& root_text();
  Shared<std::string> text_;  ///< Empty for the root.
};

/// One component: not empty, `.` or `..`, and with no `/` or NUL.
[[nodiscard]] bool is_file_name(std::string_view name);

/// The components of any path text, `..` included, without empty ones and `.`.
[[nodiscard]] std::vector<std::string> split_path(std::string_view text);

/// Matches one name against a pattern in which only `*` is special.
[[nodiscard]] bool name_matches(std::string_view pattern, std::string_view name);

/// Where a file lives (rule 8). Mounts may be crossed on the way to `base`. Below it none is, and no
/// symlink is followed anywhere, since `base` and `path` are already resolved.
struct Place {
  HostPath given;  ///< As the recipe spelled it.
  HostPath base;
  HostPath path;

  /// A directory as its own base.
  [[nodiscard]] static Place at(const HostPath& dir) { return {.given = dir, .base = dir, .path = dir}; }
  [[nodiscard]] Place operator/(std::string_view name) const;
  /// The containing directory. Above the base, the base moves up with it.
  [[nodiscard]] Place parent() const;
  /// The base itself, as it was given.
  [[nodiscard]] Place top() const;

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// Matches a path against a place whose names below the base may hold `*`.
[[nodiscard]] bool fits_pattern(const Place& pattern, const HostPath& path);

}  // namespace hosthook
