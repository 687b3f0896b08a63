#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace hosthook::inject {

/// A YAML value as it is written. Unlike `Yaml` it knows its offset, keeps aliases as aliases, and allows
/// what Helm allows: repeated keys, tags and deep nesting.
struct Node {
  enum class Type : std::uint8_t { Null, Scalar, List, Map, Alias };

  Type type = Type::Null;
  bool flow = false;       ///< In brackets or braces.
  std::size_t offset = 0;  ///< In its document, of its anchor or tag if it has one.
  std::string text;
  std::string tag;  ///< `?` if the scalar is plain, `!` if it is quoted.
  /// A list's items, a map's keys and values in turn, or what an alias stands for.
  std::vector<const Node*> children;

  struct Member {
    const Node* map = nullptr;  ///< This one, or one that it merges.
    const Node* key = nullptr;
    const Node* value = nullptr;
  };

  /// Through aliases and merge keys. All null if there is no such key.
  [[nodiscard]] Member find(std::string_view key) const;
  /// Follows keys and indexes, such as `/items/0/spec`. A null node if they lead nowhere.
  [[nodiscard]] const Node& at(std::string_view path) const;
  [[nodiscard]] const Node& resolved() const { return type == Type::Alias ? *children.front() : *this; }

  /// With its keys sorted, so that equal values compare equal.
  [[nodiscard]] Json json() const;
  /// On one line, without aliases. Each scalar keeps its type, whichever YAML version reads it.
  [[nodiscard]] std::string one_line() const;
};

/// One document of a stream.
class Document {
 public:
  /// `stream` must hold `text`, and gives an error its line. An error has only its `cause`.
  /// What aliases stand for is taken from `alias_budget`, in bytes.
  [[nodiscard]] static Result<Document> parse(std::string_view stream, std::string_view text,
                                              std::size_t& alias_budget);
  [[nodiscard]] static Result<Document> parse(std::string_view text);

  Document(const Document&) = delete;
  Document(Document&&) noexcept = default;
  Document& operator=(const Document&) = delete;
  Document& operator=(Document&&) noexcept = default;
  ~Document() = default;

  [[nodiscard]] const Node& root() const { return nodes_.front(); }
  [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }

 private:
  Document() = default;
  std::deque<Node> nodes_;
};

/// Cuts a stream into pieces of at most one document each. Together they are the stream, byte for byte.
/// Refuses what is not UTF-8 text. An error has only its `cause`.
[[nodiscard]] Result<std::vector<std::string_view>> split_documents(std::string_view stream);

/// The line, from 1, on which a piece of the stream starts.
[[nodiscard]] int line_of(std::string_view stream, std::string_view piece);

/// JSON that every YAML parser reads as the same value.
[[nodiscard]] std::string as_yaml(const Json& value);

}  // namespace hosthook::inject
