#include "pkgdb/lock_list.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "pkgdb/words.hpp"

namespace hosthook::pkgdb {
namespace {

/// The name in `[EPOCH:]NAME[-[EPOCH:]VERSION[-RELEASE]][.ARCH]`. Empty for a comment or an exclusion.
std::string_view name_in(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('#') || line.starts_with('!')) return "";
  const std::size_t colon = line.find(':');
  const bool epoch_first = colon != std::string_view::npos && colon < line.find('-');
  if (epoch_first) line.remove_prefix(colon + 1);
  if (!epoch_first && colon != std::string_view::npos) return line.substr(0, line.rfind('-', colon));

  // With no epoch to go by, the last two parts are a version and a release if they look like numbers.
  const auto parts = split(line, '-');
  const auto is_number = [](std::string_view part) {
    return !part.empty() && (is_digit(part.front()) || part == "*" || part == "*.*");
  };
  for (const std::size_t tail : {2U, 1U}) {
    if (parts.size() <= tail) continue;
    const std::string_view version = parts[parts.size() - tail];
    if (epoch_first || is_number(version)) return {line.begin(), version.begin() - 1};
  }
  for (const std::string_view arch : {".x86_64", ".aarch64", ".noarch", ".*"}) {
    if (line.ends_with(arch)) return line.substr(0, line.size() - arch.size());
  }
  return line;
}

/// dnf tries each way of cutting a line into a name and the rest, so any such cut may be the pattern.
bool could_name(std::string_view line, const std::string& name) {
  const std::size_t colon = line.find(':');
  if (colon < line.find('-')) line.remove_prefix(colon + 1);
  for (std::size_t end = line.find_first_of("*?["); end < line.size();) {
    end = line.find_first_of("-.", end + 1);
    if (::fnmatch(std::string{line.substr(0, end)}.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

Locks lines_for(const std::string& list, const std::string& name) {
  Locks locks;
  for (const std::string_view line : split(list, '\n')) {
    if (name_in(line) == name) locks.emplace_back(trimmed(line));
  }
  return locks;
}

std::optional<std::string> wildcard_line_for(const std::string& list, const std::string& name) {
  for (const std::string_view line : split(list, '\n')) {
    if (!name_in(line).empty() && name_in(line) != name && could_name(trimmed(line), name))
      return std::string{trimmed(line)};
  }
  return std::nullopt;
}

std::string with_lines(const std::string& list, const std::string& name, const Locks& locks) {
  auto lines = split(list, '\n');
  const auto is_lock = [&](std::string_view line) { return name_in(line) == name; };
  const auto first = std::ranges::find_if(lines, is_lock);
  auto place = first - lines.begin();
  Locks padded = locks;
  if (first != lines.end()) {
    // They take over its indent, and its CR.
    const std::string_view old = trimmed(*first);
    for (std::string& lock : padded) lock = std::string{*first}.replace(first->find(old), old.size(), lock);
  } else if (lines.back().empty()) {
    --place;  // Before the final line break.
  }
  std::erase_if(lines, is_lock);
  lines.insert(lines.begin() + place, padded.begin(), padded.end());
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string describe_line(const std::string& line) { return line; }

}  // namespace

const LockFormat kLockList{.locks_in = lines_for,
                           .wildcard_for = wildcard_line_for,
                           .with_locks = with_lines,
                           .describe = describe_line};

}  // namespace hosthook::pkgdb
