#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "base/result.hpp"

namespace hosthook {

using Json = nlohmann::ordered_json;

/// Parses within `limits::kNesting`. An error has only its `cause` filled in.
[[nodiscard]] Result<Json> parse_json(std::string_view text);

[[nodiscard]] bool nests_too_deep(std::string_view text);

/// True for JSON that is well formed, although `parse_json` may refuse it: for its depth, a huge number, or
/// half of a UTF-16 pair in an escape.
[[nodiscard]] bool is_well_formed_json(std::string_view text);

/// Serializes for people and programs to read; bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string dump_json(const Json& value, int indent = -1);

[[nodiscard]] bool is_utf8(std::string_view text);

/// What is under a key, or at a JSON pointer such as `/metadata/name`; null if nothing is.
[[nodiscard]] const Json& json_at(const Json& object, std::string_view key);
/// The same if it is a string; otherwise empty.
[[nodiscard]] std::string string_at(const Json& object, std::string_view key);

/// The offset just past the string literal that opens at `quote`, or the end of `text`.
[[nodiscard]] std::size_t skip_json_string(std::string_view text, std::size_t quote);

}  // namespace hosthook
