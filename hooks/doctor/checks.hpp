#pragma once

#include <array>
#include <functional>
#include <string>

#include "doctor/evidence.hpp"
#include "kinds/renames/plan.hpp"
#include "plan/advice.hpp"

namespace hosthook::doctor {

/// The findings so far, and the draft of their repairs. Later checks see what earlier ones would repair.
struct Examination {
  const Evidence* evidence;
  FinalDraft draft;
  const char* check = "";
  std::vector<Line> findings;

  /// A finding that `--fix` repairs, with the verdict that it then gets. Its `fix` says what that does, as in
  /// "sets it aside". The caller drafts the repair.
  void repairable(Verdict repaired, const Place& place, std::string evidence_text, Finding finding);
  /// One that is only reported.
  void report(Verdict verdict, const Place& place, std::string evidence_text, Finding finding);
  void unknown(const Place& place, const std::string& cause);
  /// Drafts moving a file into `STATE`.
  void set_aside(const Place& place, const std::string& reason);
};

/// The configs that a product which no longer runs has renamed, each with that product's name.
[[nodiscard]] std::vector<std::pair<std::string, RenamedConfig>> renamed_by_the_departed(
    const Examination& exam);

void check_configs(Examination& exam);
/// Part of the check of the configs. `called` are the plugins that those have had checked.
void check_spare_plugins(Examination& exam, const std::set<std::string>& called);
void check_renamed(Examination& exam);
void check_primary(Examination& exam);
void check_leases(Examination& exam);
void check_bridges(Examination& exam);
void check_temp_files(Examination& exam);
void check_caches(Examination& exam);
void check_sockets(Examination& exam);
void check_runtime(Examination& exam);
void check_installations(Examination& exam);

struct Check {
  const char* name;
  void (*run)(Examination&);
  bool reads_configs = false;  ///< It cannot be made if the net dir cannot be listed.
  bool asks_runtime = false;
};
inline constexpr std::array kChecks{
    Check{.name = "configs", .run = check_configs, .reads_configs = true},
    Check{.name = "renamed", .run = check_renamed},
    Check{.name = "primary", .run = check_primary, .reads_configs = true},
    Check{.name = "leases", .run = check_leases, .reads_configs = true, .asks_runtime = true},
    Check{.name = "bridges", .run = check_bridges, .reads_configs = true},
    Check{.name = "temp-files", .run = check_temp_files},
    Check{.name = "caches", .run = check_caches},
    Check{.name = "sockets", .run = check_sockets},
    Check{.name = "runtime", .run = check_runtime, .asks_runtime = true},
    Check{.name = "installations", .run = check_installations}};

}  // namespace hosthook::doctor
