#pragma once

#include <compare>
#include <string_view>

#include "manifest/packages.hpp"

namespace hosthook::pkgdb {

/// `[epoch:]upstream[-revision]`, taken apart. It points into the text.
struct Version {
  explicit Version(std::string_view text);
  std::string_view epoch = "0";
  std::string_view upstream;
  std::string_view revision;
};

/// Orders two versions as dpkg does for apt, and as rpm does for the others.
[[nodiscard]] std::weak_ordering compare(Manager manager, std::string_view left, std::string_view right);

/// True if a user who asks for `wanted` means this version. An epoch or revision left out matches any.
[[nodiscard]] bool is_meant(std::string_view wanted, std::string_view version);

/// True if this version meets a dependency on `= required`. Only rpm lets that leave the revision open.
[[nodiscard]] bool meets(Manager manager, std::string_view required, std::string_view version);

}  // namespace hosthook::pkgdb
