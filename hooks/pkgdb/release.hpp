#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hosthook::pkgdb {

/// One version of a package, installed or on offer.
struct Release {
  std::string version;                       ///< An epoch of 0 is left out.
  std::map<std::string, std::string> exact;  ///< Its `=` dependencies that have no alternative.
  bool whole = true;                         ///< False if dpkg has not finished with it.
  bool torn = false;  ///< It was stopped while unpacking it, and only a reinstall will do.
  friend bool operator==(const Release&, const Release&) = default;
};

/// By package name. No list is empty.
using Releases = std::map<std::string, std::vector<Release>>;

/// The fields that we use of one paragraph of dpkg's status file, or of `apt-cache show`.
struct Paragraph {
  std::string package;
  std::string architecture;
  std::string selection;  ///< Such as `install` or `hold`.
  std::string state;
  Release release;
};
[[nodiscard]] std::vector<Paragraph> parse_paragraphs(std::string_view text);

inline constexpr const char* kRpmFormat =
    "package: %{NAME} %{EPOCHNUM} %{VERSION} %{RELEASE} %{ARCH}\\n[%{REQUIRENEVRS}\\n]";
inline constexpr const char* kRepoqueryFormat =
    "package: %{name} %{epoch} %{version} %{release} %{arch}\n%{requires}\n";
/// Reads what was printed in either of those formats.
[[nodiscard]] Releases parse_rpm_listing(std::string_view text);

}  // namespace hosthook::pkgdb
