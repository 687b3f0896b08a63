#pragma once

#include <map>
#include <set>
#include <string>

#include "kinds/kind.hpp"
#include "kinds/sysctls/host.hpp"

namespace hosthook {

/// One sysctl that an installation wants.
struct SysctlEntry {
  std::string value;
  /// The boot in which we set it, and for a link's key that link's index. Empty if we never did. After
  /// another boot, no value there is ours.
  std::string boot;
  std::string original;                        ///< What it was in that boot, before any installation set it.
  std::map<HostPath, std::string> neighbours;  ///< The same, of the keys that setting it overwrote.
  /// What it may still be, since the run that was to set `value` has not been seen to finish.
  std::set<std::string> earlier;
  bool held = false;  ///< No longer wanted, but it could not be given back.
  friend bool operator==(const SysctlEntry&, const SysctlEntry&) = default;
};

/// The kernel's settings. Each is known by its path below `/proc/sys`.
///
/// Installations share a sysctl as they share a file (rule 5): the latest install's value shows, they leave
/// in any order, and the last one out gives the original back. A value that somebody else has set stays.
struct SysctlsKind : WithoutPaths, WithoutWrites, WithoutWithdrawal, WithoutFollow, WithoutRelease {
  static constexpr std::string_view kRecipeKey = "sysctls";

  struct Rules {
    std::map<HostPath, std::string> sysctls;
  };
  struct Wishes {
    std::map<HostPath, std::string> sysctls;
  };
  struct Record {
    std::map<HostPath, SysctlEntry> sysctls;
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::map<HostPath, Result<sysctl::Reading>> sysctls;  ///< An error if it is out of sight.
    Result<sysctl::Boot> boot;
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.sysctls.empty(); }

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);

  static bool overlaps(const Wishes& wishes, const Record& record);
  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);

  static void check(Inspection& inspection);
};

}  // namespace hosthook
