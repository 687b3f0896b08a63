#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/yaml.hpp"

/// Reads the YAML that Helm renders. Unlike `parse_yaml`, this leaves aliases and merge keys as they are
/// written, and allows what Helm allows: repeated keys, tags and deep nesting.
namespace hosthook::inject {

/// Cuts a stream into pieces of at most one document each. Together they are the stream, byte for byte.
/// Refuses what is not UTF-8 text. An error has only its `cause`.
[[nodiscard]] Result<std::vector<std::string_view>> split_documents(std::string_view stream);

/// Parses one piece of `stream`, which gives an error its line. An error has only its `cause`.
/// `alias_bytes` adds up what the aliases of all pieces stand for, since that has a limit.
[[nodiscard]] Result<Yaml> parse_document(std::string_view stream, std::string_view piece,
                                          std::size_t& alias_bytes);
[[nodiscard]] Result<Yaml> parse_document(std::string_view text);

/// The line, from 1, on which a piece of the stream starts.
[[nodiscard]] int line_of(std::string_view stream, std::string_view piece);

/// Follows keys and indexes, such as `/items/0/spec`, through aliases. A null value if they lead nowhere.
[[nodiscard]] const Yaml& yaml_at(const Yaml& document, std::string_view path);

/// Whether two values are equal, whatever the order of their keys.
[[nodiscard]] bool same_value(const Json& one, const Json& other);

}  // namespace hosthook::inject
