#pragma once

#include <cstddef>
#include <string>

#include "base/yaml.hpp"

/// Writes YAML. Each value keeps its type whichever version of YAML reads it, so text always stays text.
namespace hosthook {

/// As indented lines, each with at least `margin` spaces before it. The last has no line end.
[[nodiscard]] std::string block_yaml(const Json& value, std::size_t margin = 0);

/// On one line. It is also JSON.
[[nodiscard]] std::string flow_yaml(const Json& value);

/// Somebody else's value on one line, with its aliases written out.
[[nodiscard]] std::string without_aliases(const Yaml& written);

}  // namespace hosthook
