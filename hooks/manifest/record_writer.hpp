#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace hosthook {

/// Writes a record as one indented JSON object. A list goes out item by item, since a tree of 50,000 entries
/// would take several times the memory of their text.
class RecordWriter {
 public:
  void add(std::string_view key, const Json& value);

  /// `write` fills an empty object from each item.
  template <class Range, class Write>
  void add_list(std::string_view key, const Range& items, Write write) {
    begin_member(key);
    // Text that grows in steps is held twice at each step, while room that stays unused costs no memory.
    text_.reserve(text_.size() + (std::size(items) * kRoomForAnItem));
    text_ += '[';
    for (const auto& item : items) {
      Json json = Json::object();
      write(json, item);
      append_item(json);
    }
    text_ += text_.back() == '[' ? "]" : "\n  ]";
  }

  [[nodiscard]] std::string finish() &&;

 private:
  static constexpr std::size_t kRoomForAnItem = 512;

  void begin_member(std::string_view key);
  void append_item(const Json& item);

  std::string text_ = "{";
};

}  // namespace hosthook
