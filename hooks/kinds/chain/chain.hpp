#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/chain_entry.hpp"
#include "base/file_state.hpp"
#include "kinds/kind.hpp"

namespace hosthook {

/// A config as it is without anybody's chain entries. The edit is exactly reversible, so no copy is kept.
struct Unchained {
  std::string sha256;
  std::optional<Times> times;
  friend bool operator==(const Unchained&, const Unchained&) = default;
};

/// A config that we added entries to.
struct ChainedConfig {
  Place place;
  std::string converted_from;  ///< The name of the single-plugin config that this list was made of.
  /// Its network's name, which helps to know it again. Release 0.1.0 does not record it.
  std::string network;
  std::vector<ChainEntry> entries;   ///< During an upgrade, both the old and the new values.
  std::vector<Unchained> unchained;  ///< Likewise.
  bool adopted = false;
  friend bool operator==(const ChainedConfig&, const ChainedConfig&) = default;
};

/// Our entries in a config that is somebody else's, or another installation's (rule 6).
struct ChainKind : WithoutWithdrawal, WithoutFinish {
  static constexpr std::string_view kRecipeKey = "chain";

  struct Rules {
    std::vector<ChainEntry> chain;
  };
  struct Wishes {
    std::vector<ChainEntry> chain;
  };
  struct Record {
    std::vector<ChainEntry> chain;  ///< What the recipe wants in the primary config.
    std::map<HostPath, ChainedConfig> chained;
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {};

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.chained.empty(); }
  static std::vector<Place> places(const Record& record);
  static void move_base(Record& record, const HostPath& from, const HostPath& to);

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);
  static void follow(Survey& survey);

  static std::vector<Place> places_to_write(const Wishes& wishes, const Place& net_dir);
  static bool overlaps(const Wishes& wishes, const Record& record);
  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static void release(BareDraft& draft, const Wanted& wanted);
  static void check(Inspection& inspection);
};

}  // namespace hosthook
