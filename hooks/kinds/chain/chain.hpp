#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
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

/// Which configs of the net dir get the entries.
enum class ChainInto : std::uint8_t { Primary, All };

/// One of our own configs, as its recipe has it. It tells our entries in that file from those of others.
struct OwnConfig {
  std::string name;  ///< Of the file, in the net dir.
  std::string sha256;
  std::string meaning;  ///< A hash that neither layout nor the order of keys changes.
  std::string network;
  std::string version;  ///< Of CNI.
  std::vector<std::string> plugins;
  std::vector<std::string> entries;  ///< The hash of each plugin's entry.
  friend bool operator==(const OwnConfig&, const OwnConfig&) = default;
};

/// A path at which the runtime may find the plugin of a chain entry. A defect is worded to follow its name.
struct PluginFile {
  HostPath leads_to;      ///< Itself, unless it is a symlink.
  bool is_there = false;  ///< It leads to a regular file, or to a place that is out of sight.
  std::optional<std::string> defect;
  // The same for what the recipe places at this path.
  std::optional<HostPath> leads_to_once_placed;
  std::optional<std::string> defect_once_placed;
};

/// Our entries in a config that is somebody else's, or another installation's, and other people's entries in
/// ours (rule 6).
struct ChainKind : WithoutWithdrawal, WithoutFinish {
  static constexpr std::string_view kRecipeKey = "chain";
  static constexpr std::string_view kIntoKey = "chainInto";

  struct Rules {
    std::vector<ChainEntry> chain;
    ChainInto chain_into = ChainInto::Primary;
  };
  struct Wishes {
    std::vector<ChainEntry> chain;
    ChainInto chain_into = ChainInto::Primary;
  };
  struct Record {
    std::vector<ChainEntry> chain;              ///< What the recipe wants chained.
    ChainInto chain_into = ChainInto::Primary;  ///< Release 0.1.0 drops this, and `own_configs`.
    std::map<HostPath, ChainedConfig> chained;
    std::vector<OwnConfig> own_configs;  ///< During an upgrade, both the old and the new.
    std::set<std::string> made_lists;    ///< The lists that somebody has made of our single-plugin configs.
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::map<HostPath, PluginFile> plugin_files;
    std::map<std::string, std::vector<OwnConfig>> wanted_configs;  ///< By the name that is being installed.
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);
  static Result<> parse_into(const Yaml& value, Rules& rules);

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
