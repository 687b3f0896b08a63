#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lifecycle/draft.hpp"

/// The steps that build a draft. `plan_install` and `plan_uninstall` put them in order.
namespace hosthook {

// claim.cpp

/// Takes the wanted paths, and the directories that lead to them. Fails if something immovable is there.
[[nodiscard]] Result<> claim_paths(Draft& draft, const Wanted& wanted, bool adopt, bool upkeep);

/// True if this is a config that calls one of `plugins`.
[[nodiscard]] bool calls_any(const Draft& draft, const HostPath& path, const std::set<std::string>& plugins);

// directories.cpp

/// Records the directories leading to `place` that are ours to remove: missing, shared, or adopted.
void claim_lineage(Draft& draft, const Place& place, bool adopt);
void claim_directory(Draft& draft, const Place& dir, bool adopt);
/// Lets go of directories, removing those that will be empty.
void release_directories(Draft& draft, const std::vector<DirectoryEntry>& leaving);

// generated.cpp

/// What an installation lets go of in this run.
struct Leaving {
  std::vector<FileEntry> files;
  std::vector<DirectoryEntry> directories;
  std::vector<GeneratedEntry> generated;
  std::vector<SocketEntry> sockets;
};

/// Records a pattern, with the matches that predate it.
[[nodiscard]] Result<> claim_pattern(Draft& draft, const WantedPattern& pattern, bool adopt);
/// The installation in `ledger` that placed or generates this file, or chained one of these entries into it.
[[nodiscard]] std::optional<std::string> recorded_owner(const Draft& draft, const Ledger& ledger,
                                                        const Place& place,
                                                        const std::set<std::string>& entries);
/// If the product wrote the file at this place, records it as a file of ours, which a recipe may now replace.
void claim_generated_file(Draft& draft, const Place& place);
/// Turns the leaving patterns' matches into leaving files and directories.
void resolve_patterns(Draft& draft, Leaving& leaving);
/// The line for a match that predates its pattern and has changed since; empty for any other match.
[[nodiscard]] std::optional<Line> changed_predating(const View& view, const GeneratedEntry& entry,
                                                    const Place& match);

// release.cpp

/// Lets go of files. Returns those that are simply to be removed and that a config might still need.
[[nodiscard]] std::vector<FileEntry> release_files(Draft& draft, const std::vector<FileEntry>& leaving);
/// Removes those files, or holds them (rule 7). The configs must be final.
void remove_or_hold(Draft& draft, const std::vector<FileEntry>& files);

// chain.cpp

/// Puts `wanted` into the primary config and takes our other entries out, keeping everyone else's.
/// Afterwards the draft's edits and view refer to the real disk.
void plan_chain(Draft& draft, const std::vector<ChainEntry>& wanted);

// leftovers.cpp

/// Removes the dead sockets that the leaving patterns match.
void release_sockets(Draft& draft, const std::vector<SocketEntry>& leaving);

struct RenamedConfig {
  Place now;
  Place former;
  std::string obstacle;  ///< Why it may not come back: a config whose plugin is missing is never revived.
};
[[nodiscard]] std::vector<RenamedConfig> renamed_configs(const Draft& draft, const Place& net_dir,
                                                         const std::string& suffix);
void rename_back(Draft& draft, const RenamedConfig& config);
/// Gives their names back to the configs that a leaving product renamed. All other edits must be final.
void undo_renames(Draft& draft, const std::vector<Rename>& renames);
/// A config of ours, under the names that other products have given it.
[[nodiscard]] std::vector<FileEntry> renamed_copies(const Draft& draft, const FileEntry& entry);

// adopt.cpp

/// Records entries that an earlier installer chained as this installation's own.
void adopt_chain(const Survey& survey, const Wanted& described, bool only_primary, Manifest& manifest);
/// Names the configs from which such entries could not be taken, or that could not be read (rule 10).
void report_entries_left(Draft& draft, const std::vector<ChainEntry>& described);
/// Records whatever is at the described paths as this installation's own.
void adopt_paths(Draft& draft, const Wanted& described);

// advice.cpp

/// The configs that a net dir will hold, with the one that the runtime is told to use first.
[[nodiscard]] Result<std::vector<Place>> configs_in_runtime_order(const Draft& draft, const Place& net_dir);
/// Says so if the config calls a plugin that will be in no bin dir.
[[nodiscard]] std::optional<std::string> missing_plugin(const Draft& draft, const std::string& config);
/// The config that the runtime will use in `net_dir` once the draft is applied (rule 11).
[[nodiscard]] Primary primary_after(const Draft& draft, const Place& net_dir);
/// Adds the pods that an uninstall strands, or leaves with a network that is no longer the node's.
void name_affected_pods(const Draft& draft, const Place& net_dir, Primary& primary);
/// Warns if a config that we write will not work, or will not survive a reboot.
void warn_about_config(Draft& draft, const Place& config, const std::string& text);

}  // namespace hosthook
