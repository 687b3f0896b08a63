#pragma once

#include <map>
#include <optional>
#include <string>

#include "kinds/kind.hpp"
#include "manifest/packages.hpp"
#include "pkgdb/database.hpp"

namespace hosthook {

struct Pin {
  std::string version;
  std::string replacing;  ///< The version that an unfinished transaction started from.
  Locks placed;           ///< Until a run finishes, both the old and the new (rule 1).
  Locks earlier;          ///< To give back.
  friend bool operator==(const Pin&, const Pin&) = default;
};

struct Pins {
  Manager manager = Manager::Apt;
  std::map<std::string, Pin> packages;
  std::optional<HostPath> list;  ///< Where dnf or yum kept its locks at the last `pin`.
  friend bool operator==(const Pins&, const Pins&) = default;
};

/// The locks that keep packages at their versions. They come from the `pin` command, so no recipe has a key
/// for them.
struct PinsKind : WithoutWrites,
                  WithoutOverlap,
                  WithoutWithdrawal,
                  WithoutFollow,
                  WithoutPaths,
                  WithoutRelease {
  static constexpr std::string_view kRecipeKey{};

  struct Rules {};
  struct Wishes {};
  struct Record {
    std::optional<Pins> pins;  ///< A manifest that has these has no other entries.
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::map<std::string, Result<pkgdb::Database>> packages;  ///< For each manifest that has pins.
  };

  static Result<> parse(const Yaml& /*value*/, const Variables& /*variables*/, Rules& /*rules*/) {
    return {};
  }

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return !record.pins; }

  static Result<> locate(const Payload& /*payload*/, Locator& /*locator*/, Wishes& /*wishes*/) { return {}; }
  static Result<> observe(Surveyor& surveyor);

  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
  static void check(Inspection& inspection);
};

}  // namespace hosthook
