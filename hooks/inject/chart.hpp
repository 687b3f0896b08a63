#pragma once

#include <string>

#include "base/json.hpp"

namespace hosthook::inject {

/// What the hosthook chart renders.
struct Rendered {
  std::string containers;  ///< These two are block lists with no margin.
  std::string volumes;
  std::string objects;  ///< The hook and its RBAC, as documents that each start with `---`; or nothing.
};

/// Runs the chart's own templates on checked values. The objects name the namespace `in`, which may be empty,
/// and are expected to land in `home`.
[[nodiscard]] Rendered render_chart(const Json& values, const std::string& in, const std::string& home);

}  // namespace hosthook::inject
