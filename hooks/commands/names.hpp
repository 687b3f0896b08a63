#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/result.hpp"

/// Checks of the names that a user gives to a command.
namespace hosthook {

[[nodiscard]] Result<> check_name(const std::string& name);

/// Refuses a word of `--only` that names no row of `table`, whose rows are each a `noun`.
template <class Table>
[[nodiscard]] Result<> check_only(const std::vector<std::string>& only, const Table& table,
                                  const char* noun) {
  std::vector<std::string> names;
  for (const auto& row : table) names.emplace_back(row.name);
  for (const std::string& name : only) {
    if (std::ranges::count(names, name) != 0) continue;
    return fail(Errc::BadInput, fmt::format("cannot run the {} '{}'", noun, name),
                "there is none of that name", fmt::format("the {}s are {}", noun, fmt::join(names, ", ")));
  }
  return {};
}

}  // namespace hosthook
