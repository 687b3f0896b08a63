#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kinds/generated/plan_age.hpp"

/// Which of the files that fit a pattern are the product's.
namespace hosthook {

/// Whether the file is a config that bears the entry's signature. An error if that cannot be known.
[[nodiscard]] Result<bool> has_signature(const View& view, const GeneratedEntry& entry, const Place& match);

/// The matches in the draft's view, leaving out what is recorded as a file and what is hosthook's own.
[[nodiscard]] std::vector<Place> visible_matches(const Draft& draft, const Place& pattern,
                                                 std::vector<Place> matches);

/// The line for a match that predates its pattern and has changed since; empty for any other match.
[[nodiscard]] std::optional<Line> changed_predating(const View& view, const GeneratedEntry& entry,
                                                    const Place& match);

/// Tells which installation's product wrote a file, by the patterns in a ledger. It refers to that ledger.
class Generators {
 public:
  Generators(const Draft& draft, const Ledger& ledger);

  struct Found {
    std::string name;  ///< Of the installation.
    Age age;           ///< Never `Older`.
  };
  /// With `only`, no other installation counts.
  [[nodiscard]] std::optional<Found> of(const Place& file,
                                        const std::optional<std::string>& only = std::nullopt) const;
  /// Whether an installation has adopted the file with one of its patterns, however old the file is.
  [[nodiscard]] bool has_adopted(const std::string& name, const Place& file) const;

 private:
  struct Pattern {
    std::string name;
    const GeneratedEntry* entry;
    mutable std::optional<AgeTest> ages;  ///< Made when the first file fits.
  };

  const Draft* draft_;
  std::vector<Pattern> patterns_;
};

}  // namespace hosthook
