#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "base/result.hpp"

namespace hosthook {

using Json = nlohmann::ordered_json;

/// Parses within `limits::kNesting`. An error has only its `cause` filled in.
[[nodiscard]] Result<Json> parse_json(std::string_view text);

/// Serializes for people and programs to read; bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string dump_json(const Json& value, int indent = -1);

[[nodiscard]] bool is_utf8(std::string_view text);

/// The member `key` if `object` has one and it is a string; otherwise empty.
[[nodiscard]] std::string string_at(const Json& object, std::string_view key);

/// The offset just past the string literal that opens at `quote`, or the end of `text`.
[[nodiscard]] std::size_t skip_json_string(std::string_view text, std::size_t quote);

}  // namespace hosthook
