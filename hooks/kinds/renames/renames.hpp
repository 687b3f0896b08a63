#pragma once

#include <string>
#include <vector>

#include "kinds/kind.hpp"

namespace hosthook {

/// A product disables other configs by adding this to their names.
struct Rename {
  std::string suffix;
  bool only_if_no_config = false;  ///< Undo it only where the node would otherwise have no config.
  friend bool operator==(const Rename&, const Rename&) = default;
};

/// The names that a product gives other people's configs, which an uninstall takes back.
struct RenamesKind : WithoutWrites,
                     WithoutOverlap,
                     WithoutWithdrawal,
                     WithoutFollow,
                     WithoutPaths,
                     WithoutRelease,
                     WithoutCheck {
  static constexpr std::string_view kRecipeKey = "renames";

  struct Rules {
    std::vector<Rename> renames;
  };
  struct Wishes {
    std::vector<Rename> renames;
  };
  struct Record {
    /// They stay for as long as the manifest does, since a later run may be the one that can undo them (rule
    /// 14).
    std::vector<Rename> renames;
    bool renames_held = false;  ///< An uninstall could not see the net dir.
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {};

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return !record.renames_held; }

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  /// Every survey reads the net dir, which is all that this kind needs.
  static Result<> observe(Surveyor& /*surveyor*/) { return {}; }

  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
};

}  // namespace hosthook
