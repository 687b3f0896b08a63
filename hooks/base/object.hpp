#pragma once

#include <compare>
#include <string>

namespace hosthook {

/// Something on a node that is not a file, such as a link, a sandbox or a package.
struct Object {
  std::string kind;
  std::string name;
  friend auto operator<=>(const Object&, const Object&) = default;
};

}  // namespace hosthook
