#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/file_state.hpp"
#include "base/signature.hpp"
#include "kinds/kind.hpp"
#include "recipe/variables.hpp"

namespace hosthook {

struct GeneratedRule {
  RecipePath where;  ///< May hold `*`.
  Signature signature;
};

struct WantedPattern {
  Place place;
  Signature signature;
};

/// A file that is not the product's, or may not be, and whose birth time does not show that. hosthook itself
/// has written it since the pattern was recorded, or its age was already unknown under an earlier pattern.
struct RewrittenFile {
  HostPath path;
  Content content;
  bool surely_older = true;
  friend bool operator==(const RewrittenFile&, const RewrittenFile&) = default;
};

/// When a pattern was first recorded.
struct Beginning {
  Timestamp time;
  /// False if it may have been earlier: an older release kept the record, or the files have been copied
  /// since.
  bool exact = true;
  friend bool operator==(const Beginning&, const Beginning&) = default;
};

/// A pattern for files that the product writes itself.
struct GeneratedEntry {
  Place place;
  Signature signature;
  std::map<HostPath, Content> predating;  ///< Matches, and directories on the way, older than this entry.
  bool adopted = false;                   ///< The predating matches are the product's too.
  std::optional<Beginning> began;         ///< Release 0.1.0 does not record it.
  bool began_unseen =
      false;  ///< Its disk was away then, so any match may be an older file, or have replaced one.
  std::set<Birth> inherited;  ///< Matches that the product had already made, under an earlier pattern.
  std::vector<RewrittenFile> rewritten;
  /// The hashes of the older files beside the matches, in the bin dir or net dir. A match may be the last
  /// copy of one.
  std::map<HostPath, std::string> neighbours;
  bool held = false;  ///< No longer wanted, but a match could not be judged yet.
  friend bool operator==(const GeneratedEntry&, const GeneratedEntry&) = default;
};

/// Files that a product writes itself. They change by design, so they are known by path, age and signature.
struct GeneratedKind : WithoutOverlap {
  static constexpr std::string_view kRecipeKey = "generated";

  struct Rules {
    std::vector<GeneratedRule> generated;
  };
  struct Wishes {
    std::map<HostPath, WantedPattern> generated;
  };
  struct Record {
    std::map<HostPath, GeneratedEntry> generated;
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    /// By pattern, for those that an install is about to record.
    std::map<HostPath, std::vector<Place>> neighbours;
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.generated.empty(); }
  static std::vector<Place> places(const Record& record);
  static void move_base(Record& record, const HostPath& from, const HostPath& to);
  static void withdraw_adoption(Record& record);

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);
  static void follow(Survey& survey);

  static std::vector<Place> places_to_write(const Wishes& wishes, const Place& net_dir);
  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static void release(BareDraft& draft, const Wanted& wanted);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
  static void check(Inspection& inspection);
};

}  // namespace hosthook
