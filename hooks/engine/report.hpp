#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/path.hpp"

namespace hosthook {

/// What became of a path, or for `status`, how it stands.
enum class Verdict : std::uint8_t {
  // Changed by this run.
  Created,
  Updated,
  Displaced,
  Chained,
  Unchained,
  Removed,
  Restored,
  SetAside,
  Discarded,
  // Left as it is, and rightly so.
  Unchanged,
  Adopted,
  Recorded,
  Shared,
  Kept,
  Skipped,
  Gone,
  Stored,
  Ok,
  // Needs attention.
  Held,
  Missing,
  Changed,
  Moved,
  Blocked,
  Unknown,
};

[[nodiscard]] std::string_view to_string(Verdict verdict);
[[nodiscard]] inline bool is_change(Verdict verdict) { return verdict < Verdict::Unchanged; }
[[nodiscard]] inline bool needs_attention(Verdict verdict) { return verdict >= Verdict::Held; }

struct Line {
  Verdict verdict = Verdict::Ok;
  Place place;
  std::string reason;
};

/// One installation in `status`, or one set of files in `restore`.
struct Section {
  std::string name;
  std::string state;
  std::string time;
  bool attention = false;
  std::vector<Line> lines;
};

/// The config that the runtime will use (rule 11).
struct Primary {
  HostPath net_dir;
  std::optional<HostPath> config;
  std::string problem;  ///< Why it will not work, or why we cannot tell.
};

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, BadInput = 2, Attention = 3 };

/// What a command tells its user. manifests/schemas/report.schema.json describes the JSON form.
struct Report {
  std::string command;
  std::string name;
  bool dry_run = false;
  std::vector<Line> lines;
  std::vector<Section> installations;
  std::vector<Section> set_aside;
  std::vector<std::string> warnings;
  std::optional<Primary> primary;
  std::string set_aside_id;  ///< Of what this run set aside.
  std::string note;          ///< Stands in for the counts when there is nothing to count.
  /// Commands that the user may want next, each with its purpose.
  std::vector<std::pair<std::string, std::string>> next;
  std::optional<Error> error;

  [[nodiscard]] ExitCode exit_code() const;
  /// The whole result in one line.
  [[nodiscard]] std::string summary() const;
};

}  // namespace hosthook
