#include "pkgdb/lock_toml.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/result.hpp"
#include "base/toml.hpp"
#include "pkgdb/words.hpp"

namespace hosthook::pkgdb {
namespace {

/// The value of a `packages` key, with the whole lines that it takes up, less the last line break.
struct Entry {
  toml::table table;
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string name() const { return table["name"].value_or(std::string{}); }
};

struct Entries {
  std::vector<Entry> all;
  std::optional<Entry> empty_list;  ///< dnf5 leaves `packages = []` once it has deleted its last entry.
};

Result<toml::table> parse_toml(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return fail(Errc::BadInput, {}, fmt::format("line {} is not valid TOML", error.source().begin.line));
  }
}

/// The library gives a table's header as all of its source.
std::size_t last_line_of(const toml::node& node) {
  std::size_t last = node.source().end.line;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) last = std::max(last, last_line_of(value));
  } else if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) last = std::max(last, last_line_of(item));
  }
  return last;
}

Result<Entries> entries_in(const std::string& text) {
  const toml::table top = TRY(parse_toml(text));
  if (!top.contains("packages")) return Entries{};
  const auto unusual = fail(Errc::BadInput, {}, "its entries are not each one [[packages]] block");
  const toml::array* packages = top["packages"].as_array();
  if (packages == nullptr) return unusual;

  const auto lines = split(text, '\n');
  const auto lines_of = [&](const toml::node& node) {
    const std::string_view first = lines.at(node.source().begin.line - 1);
    const std::string_view last = lines.at(std::min(last_line_of(node), lines.size()) - 1);
    return Entry{.begin = static_cast<std::size_t>(first.data() - text.data()),
                 .end = static_cast<std::size_t>(last.data() - text.data()) + last.size()};
  };
  if (packages->empty()) return Entries{.empty_list = lines_of(*packages)};
  Entries entries;
  for (const toml::node& node : *packages) {
    if (!node.is_table() || node.as_table()->is_inline()) return unusual;
    Entry& entry = entries.all.emplace_back(lines_of(node));
    entry.table = *node.as_table();
    // The lines must hold nothing else, since they are taken out and put back whole.
    const auto alone = parse_toml(text.substr(entry.begin, entry.end - entry.begin) + '\n');
    if (!alone || alone->size() != 1) return unusual;
  }
  return entries;
}

std::vector<Entry> readable_entries(const std::string& text) {
  return entries_in(text).value_or(Entries{}).all;
}

Locks entries_for(const std::string& text, const std::string& name) {
  Locks locks;
  for (const Entry& entry : readable_entries(text)) {
    if (entry.name() != name) continue;
    // Each `dnf versionlock` command writes the whole file anew, so ours is known by its meaning.
    const std::string ours =
        toml_lock_for(name, entry.table["conditions"][0]["value"].value_or(std::string{}));
    const auto parsed = readable_entries(ours);
    const bool is_ours = !parsed.empty() && parsed.front().table == entry.table;
    locks.push_back(is_ours ? ours : text.substr(entry.begin, entry.end - entry.begin));
  }
  return locks;
}

std::optional<std::string> wildcard_entry_for(const std::string& text, const std::string& name) {
  for (const Entry& entry : readable_entries(text)) {
    if (entry.name() != name && ::fnmatch(entry.name().c_str(), name.c_str(), 0) == 0) return entry.name();
  }
  return std::nullopt;
}

/// A new entry goes at the end, after a blank line, and the blank line before an entry leaves with it.
std::string with_entries(const std::string& text, const std::string& name, const Locks& locks) {
  Entries entries = entries_in(text).value_or(Entries{});
  std::erase_if(entries.all, [&](const Entry& entry) { return entry.name() != name; });
  const std::string added = fmt::format("{}", fmt::join(locks, "\n\n"));
  std::string edited = text;
  for (const Entry& entry : entries.all | std::views::reverse) {
    if (&entry == &entries.all.front() && !locks.empty()) {
      edited.replace(entry.begin, entry.end - entry.begin, added);
    } else {
      const bool after_blank = edited.substr(0, entry.begin).ends_with("\n\n");
      const std::size_t begin = entry.begin - (after_blank ? 1 : 0);
      edited.erase(begin, entry.end + 1 - begin);
    }
  }
  if (entries.all.empty() && !locks.empty()) {
    if (const auto& list = entries.empty_list) edited.erase(list->begin, list->end + 1 - list->begin);
    edited += (edited.ends_with('\n') ? "\n" : "\n\n") + added;
    edited += '\n';
  }
  // An entry from a file with CRLF keeps its last CR, which may not end the file.
  if (edited.ends_with('\r')) edited += '\n';
  return edited;
}

std::string describe_entry(const std::string& lock) {
  std::vector<std::string> conditions;
  for (const Entry& entry : readable_entries(lock + '\n')) {
    for (std::size_t index = 0; const auto condition = entry.table["conditions"][index]; ++index) {
      const auto part = [&](const char* key) { return condition[key].value_or(std::string{"?"}); };
      conditions.push_back(fmt::format("{} {} {}", part("key"), part("comparator"), part("value")));
    }
  }
  return conditions.empty() ? "an entry with no condition"
                            : fmt::format("{}", fmt::join(conditions, " and "));
}

}  // namespace

const LockFormat kLockToml{.locks_in = entries_for,
                           .wildcard_for = wildcard_entry_for,
                           .with_locks = with_entries,
                           .describe = describe_entry};

std::string toml_lock_for(const std::string& name, const std::string& version) {
  // A string in JSON is also one in TOML.
  return fmt::format(R"([[packages]]
name = {}
comment = "Set by hosthook pin"

[[packages.conditions]]
key = "evr"
comparator = "="
value = {})",
                     dump_json(name), dump_json(version));
}

std::optional<std::string> toml_defect(const std::string& text) {
  const auto entries = entries_in(text);
  return entries ? std::nullopt : std::optional{entries.error().cause};
}

bool has_known_version(const std::string& text) {
  const auto top = parse_toml(text);
  return top && (*top)["version"] == "1.0";
}

}  // namespace hosthook::pkgdb
