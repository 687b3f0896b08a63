#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"

namespace hosthook {

/// A YAML value that remembers where it is written.
///
/// `parse_yaml` expands aliases and merge keys, so its callers can read the fields directly. A tree that
/// comes straight from a `YamlBuilder` still has them, and is read through `resolved`, `members` and `find`.
struct Yaml {
  enum class Type : std::uint8_t { Null, Scalar, List, Map };

  Type type = Type::Null;
  int line = 0;     ///< From 1. A member of a map has the line of its key.
  std::string key;  ///< Of a member of a map.
  std::string text;
  bool quoted = false;           ///< A scalar that is a string whatever it looks like.
  bool flow = false;             ///< A list in brackets, or a map in braces.
  bool in_flow = false;          ///< An item of such a list, or a member of such a map.
  std::uint32_t offset = 0;      ///< In its document. It is that of its anchor or tag, if it has one.
  std::uint32_t key_offset = 0;  ///< In the same way, for its key.
  std::string tag;               ///< Of a scalar that is written with one.
  std::vector<Yaml> items;
  /// Its key as a value of its own, unless that is a plain scalar.
  std::shared_ptr<const Yaml> unusual_key;
  /// An anchor and its aliases share one value, and each has only its own key and position besides.
  std::shared_ptr<const Yaml> shared;

  [[nodiscard]] const Yaml& resolved() const { return shared ? *shared : *this; }
  [[nodiscard]] bool is_alias() const { return shared && shared->offset != offset; }

  /// A map's members, each key once. Of a repeated key the last counts, and merged members follow its own.
  [[nodiscard]] std::vector<const Yaml*> members() const;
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
