#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>

#include "base/json.hpp"
#include "compare/state.hpp"

namespace hosthook::compare {

/// What `learn` has found out about a product: the entries of its recipe, and what it will not claim.
struct Lesson {
  struct Entry {
    std::string list;  ///< Where in the recipe it goes, as a JSON pointer such as `/network/links`.
    std::string json;
    friend auto operator<=>(const Entry&, const Entry&) = default;
  };

  std::map<Entry, std::string> entries;  ///< Each with what it is about, as a person would name that.
  std::set<std::string> left_out;        ///< Each is a sentence.
  bool has_gaps = false;                 ///< Something could not be read, so the recipe may lack entries.

  void claim(std::string list, const Json& entry, std::string label);
  /// As a `generated` entry, which gets the members of `signature` too. It is left out if no pattern can
  /// name just this path. With a `node_name`, that part of the file's name becomes a wildcard.
  void claim_file(const NodeState& state, const HostPath& path, const Json& signature,
                  const std::string& node_name = {});
  void leave_out(const std::string& label, const std::string& why);
  void note_gap(const std::string& label, const std::string& why);

  /// True if an entry claims something in this directory.
  [[nodiscard]] bool claims_below(const HostPath& dir) const;
};

/// Keeps the entries that every node's lesson has, and says which nodes had the others.
[[nodiscard]] Lesson common_lesson(const std::map<std::string, Lesson>& by_node);

/// It fails if the recipe would be too large to use (rule 15).
[[nodiscard]] Result<std::string> recipe_text(const Lesson& lesson, const std::string& name);

}  // namespace hosthook::compare
