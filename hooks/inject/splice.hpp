#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace hosthook::inject {

/// Items to put at the front of a list, which is made if it is absent or null.
struct Insertion {
  std::string map;  ///< The path of the map that has the list, such as `/spec/template/spec`.
  std::string key;
  Json items;
};

/// Edits one document's text in place and in its own style, so its comments, quoting and line ends stay.
/// An alias of a value that changes is first written out, since it would change too.
///
/// The result is read back and must differ by just those items. An error has only its `cause`.
[[nodiscard]] Result<std::string> splice(std::string_view text, const std::vector<Insertion>& insertions);

}  // namespace hosthook::inject
