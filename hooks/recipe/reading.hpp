#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/prerequisite.hpp"
#include "base/yaml.hpp"
#include "recipe/variables.hpp"

/// What the kinds use to read their parts of a recipe. Each error names its line.
namespace hosthook {

/// Refuses anything but a map whose keys are among `keys`. `what` names the map in errors.
[[nodiscard]] Result<> expect_map(const Yaml& value, std::string_view what,
                                  const std::vector<std::string_view>& keys);
/// A manifest is JSON, so any other bytes would come back from it changed.
[[nodiscard]] Result<> expect_utf8(const Yaml& value);
[[nodiscard]] Result<const Yaml*> required(const Yaml& map, std::string_view key);

[[nodiscard]] Result<std::string> text_of(const Yaml& member);
[[nodiscard]] Result<bool> flag_of(const Yaml& member);
[[nodiscard]] Result<std::string> file_name_of(const Yaml& member);
/// One name or a list of them; none if the key is absent.
[[nodiscard]] Result<std::vector<std::string>> names_at(const Yaml& map, std::string_view key);
/// The entry's `path`, with its variables filled in.
[[nodiscard]] Result<RecipePath> path_of(const Yaml& entry, const Variables& variables);
/// The one of `socket`, `file` and `port` that a map has. `what` names the map in errors.
[[nodiscard]] Result<Prerequisite> prerequisite_of(const Yaml& map, std::string_view what,
                                                   const Variables& variables);

inline constexpr auto kByPath = [](const auto& rule) { return rule.where.path.str(); };

/// Parses a list. No two entries may have the same `identity`.
template <class Rule, class Parse, class Identity>
Result<> parse_list(const Yaml& list, const Variables& variables, Parse parse, Identity identity,
                    std::vector<Rule>& rules) {
  if (list.type == Yaml::Type::Null) return {};
  if (list.type != Yaml::Type::List) return error_at(list.line, fmt::format("'{}' must be a list", list.key));
  std::map<std::string, int> lines;
  for (const Yaml& entry : list.items) {
    rules.push_back(TRY(parse(entry, variables)));
    const auto [first, added] = lines.emplace(std::invoke(identity, rules.back()), entry.line);
    if (!added)
      return error_at(entry.line, fmt::format("{} is repeated from line {}", first->first, first->second));
  }
  return {};
}

}  // namespace hosthook
