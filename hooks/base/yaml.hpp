#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"

namespace hosthook {

/// A YAML value with its aliases and merge keys expanded, that remembers its line.
struct Yaml {
  enum class Type : std::uint8_t { Null, Scalar, List, Map };

  Type type = Type::Null;
  int line = 0;
  std::string key;  ///< Of a member of a map.
  std::string text;
  bool quoted = false;  ///< A scalar that is a string whatever it looks like.
  std::vector<Yaml> items;

  /// The member of a map, or null.
  [[nodiscard]] const Yaml* find(std::string_view name) const;
};

/// Parses one document of at most `max_bytes` with aliases expanded, and `limits::kNesting` levels.
/// Repeated keys and alias cycles are errors. An error has only its `cause`, which begins with the line.
[[nodiscard]] Result<Yaml> parse_yaml(const std::string& text, std::size_t max_bytes);

/// Types plain scalars by the YAML 1.2 core schema.
[[nodiscard]] Json yaml_to_json(const Yaml& value);

/// Names what an editor does not show, if it is on the line that failed or just before it; or is empty.
[[nodiscard]] std::string unseen_cause(std::string_view text, int failed);

[[nodiscard]] Failure error_at(int line, std::string_view why, std::string remedy = {});

}  // namespace hosthook
