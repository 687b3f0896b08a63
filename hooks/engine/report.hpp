#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/object.hpp"
#include "base/path.hpp"
#include "base/phase.hpp"
#include "base/setting.hpp"
#include "engine/finding.hpp"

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
  Expired,
  Stale,
  Blocked,
  Added,
  Unknown,
};

[[nodiscard]] std::string_view to_string(Verdict verdict);
[[nodiscard]] inline bool is_change(Verdict verdict) { return verdict < Verdict::Unchanged; }
[[nodiscard]] inline bool needs_attention(Verdict verdict) { return verdict >= Verdict::Held; }

struct Line {
  Verdict verdict = Verdict::Ok;
  Place place;
  std::string reason;
  Shared<Finding> finding;
  std::optional<Object> object;  ///< If set, the line is about this and not about `place`.
  std::string step;              ///< Of `reset`.

  /// What the line is about. For a path, the kind is empty and the name is the resolved path.
  [[nodiscard]] Object subject() const { return object.value_or(Object{.name = place.path.str()}); }
  /// The same, as a person would name it.
  [[nodiscard]] std::string label() const {
    return object ? object->kind + ' ' + object->name : place.given.str();
  }
};

/// Which installation a node has, and what put it there.
struct InstallationIdentity {
  std::string name;
  std::set<std::string> aliases;
  std::string recipe_hash;    ///< Of the recipe and its files. Empty if the release that installed kept none.
  std::string pod_namespace;  ///< Empty unless a pod installed it.
  std::set<std::string> directories;  ///< The bases of all that it has there.
  friend bool operator==(const InstallationIdentity&, const InstallationIdentity&) = default;
};

/// How one installation stands.
struct InstallationStatus {
  InstallationIdentity identity;
  Phase phase = Phase::Installed;
  std::string updated;
  bool attention = false;
  std::vector<Line> lines;
};

/// The files that one run set aside.
struct StoredSet {
  std::string id;
  std::string name;  ///< Of the installation.
  std::string created;
  std::vector<Line> lines;
};

/// The config that the runtime will use (rule 11).
struct Primary {
  HostPath net_dir;
  std::optional<HostPath> config;
  std::string problem;                ///< Why it will not work, or why we cannot tell.
  std::vector<std::string> restart;   ///< The pods that were set up by something that has now gone.
  std::vector<std::string> stranded;  ///< Those that the runtime cannot stop until it has a config again.
};

/// One node's own result, in a cluster command.
struct NodeRow {
  enum class Outcome : std::uint8_t {
    Done,
    Planned,    ///< In a dry run.
    Cancelled,  ///< Its deferred Job was.
    Skipped,    ///< The add-on does not run there, and no worker could look.
    Attention,  ///< The worker ran, and something needs attention.
    Deferred,   ///< A Job will do the work when the node can run it.
    Unknown,    ///< Not reached, or not heard from.
    Untouched,  ///< The run stopped before it.
    Failed,
  };
  std::string node;
  Outcome outcome = Outcome::Untouched;
  std::string detail;
  std::vector<Line> lines;  ///< Those that need attention, and in an uninstall's dry run the changes too.
  std::vector<InstallationIdentity> installations;  ///< For `status`.
  std::vector<std::string> leaves;  ///< From the node's manifest. The report has them once for all nodes.
  std::string set_aside_id;
  bool gone = false;        ///< It has left the cluster.
  bool idle = false;        ///< Its worker had nothing to report.
  bool has_config = false;  ///< Its worker named a CNI config that the runtime will use.
  /// Its worker is of 0.1.0, which lists neither installations nor what a dry run would change.
  bool old_worker = false;
  bool is_cut_off = false;  ///< Some of its lines or installations did not arrive.
  std::optional<Probe> probe;
  std::string listing;  ///< What its worker printed, if that is a snapshot and not a report.

  /// True if its worker ran to the end.
  [[nodiscard]] bool did_its_task() const {
    return outcome == Outcome::Done || outcome == Outcome::Attention;
  }
  [[nodiscard]] bool settled() const { return outcome < Outcome::Attention; }
};

[[nodiscard]] std::string_view to_string(NodeRow::Outcome outcome);

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, BadInput = 2, Attention = 3 };

[[nodiscard]] std::string_view to_string(ExitCode outcome);

// What a report has besides its lines, which depends on the command.
struct StatusBody {
  std::vector<InstallationStatus> installations;
};
struct RestoreBody {
  std::vector<StoredSet> sets;  ///< Only when it lists them.
};
struct DoctorBody {};
struct ResetBody {
  std::vector<std::string> steps;  ///< Those that it took, in order.
};
struct ClusterBody {
  std::vector<NodeRow> nodes;
  std::vector<std::string> deleted_daemon_sets;  ///< Each as `NAMESPACE/NAME`.
};
/// Text that is all that the command prints.
struct Listing {
  std::string text;
  bool has_gaps = false;  ///< Something could not be read, which needs attention.
};
using ReportBody =
    std::variant<std::monostate, StatusBody, RestoreBody, DoctorBody, ResetBody, ClusterBody, Listing>;

/// What a command tells its user. manifests/schemas/report.schema.json describes the JSON form.
struct Report {
  std::string command;
  std::string name;
  bool dry_run = false;
  std::vector<Line> lines;
  ReportBody body;
  std::vector<Setting> settings;
  std::vector<std::string> warnings;
  std::vector<std::string> leaves;  ///< What the recipes of an uninstall knowingly do not remove.
  std::optional<Primary> primary;
  std::optional<Answer> answer;
  std::string set_aside_id;  ///< Of what this run set aside.

  std::string note;  ///< Stands in for the counts when there is nothing to count.
  /// Commands that the user may want next, each with its purpose.
  std::vector<std::pair<std::string, std::string>> next;
  std::optional<Error> error;

  /// A hook exits 0 where attention is needed, since anything else blocks what called it.
  bool from_hook = false;

  /// The body if it is of this type, and otherwise an empty one.
  template <class Body>
  [[nodiscard]] const Body& part() const {
    static const Body empty;
    const Body* found = std::get_if<Body>(&body);
    return found != nullptr ? *found : empty;
  }
  /// The body of a cluster command, and its rows, to add to.
  [[nodiscard]] ClusterBody& cluster_body();
  [[nodiscard]] std::vector<NodeRow>& node_rows() { return cluster_body().nodes; }

  /// Adds those that `leaves` lacks.
  void add_leaves(const std::vector<std::string>& sentences);

  [[nodiscard]] ExitCode outcome() const;
  [[nodiscard]] ExitCode exit_code() const;
  /// True if one of its own lines has this verdict.
  [[nodiscard]] bool has(Verdict verdict) const;
  /// Its own lines, and those of its body.
  [[nodiscard]] std::vector<const Line*> all_lines() const;
  /// How many nodes and lines came to each end, or else the note.
  [[nodiscard]] std::string counts() const;
  /// The whole result in one line.
  [[nodiscard]] std::string summary() const;
};

}  // namespace hosthook
