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

  /// A finding that `--fix` repairs, with the verdict that it then gets. The caller drafts the repair.
  void repairable(Verdict repaired, const Place& place, std::string evidence_text, std::string effect,
                  const std::string& repair);
  /// One that is only reported.
  void report(Verdict verdict, const Place& place, std::string evidence_text, std::string effect,
              std::string advice);
  void unknown(const Place& place, const std::string& cause);
  /// Drafts moving a file into `STATE`.
  void set_aside(const Place& place, const std::string& reason);
};

/// True if a product's rule is for a config of this name.
[[nodiscard]] bool names_config(const GeneratedRule& rule, const Place& config);
/// The configs that a product which no longer runs has renamed, each with that product's name.
[[nodiscard]] std::vector<std::pair<std::string, RenamedConfig>> renamed_by_the_departed(
    const Examination& exam);

void check_configs(Examination& exam);
void check_renamed(Examination& exam);
void check_temp_files(Examination& exam);
void check_caches(Examination& exam);
void check_sockets(Examination& exam);
void check_runtime(Examination& exam);
void check_installations(Examination& exam);

struct Check {
  const char* name;
  void (*run)(Examination&);
};
inline constexpr std::array kChecks{Check{.name = "configs", .run = check_configs},
                                    Check{.name = "renamed", .run = check_renamed},
                                    Check{.name = "temp-files", .run = check_temp_files},
                                    Check{.name = "caches", .run = check_caches},
                                    Check{.name = "sockets", .run = check_sockets},
                                    Check{.name = "runtime", .run = check_runtime},
                                    Check{.name = "installations", .run = check_installations}};

}  // namespace hosthook::doctor
