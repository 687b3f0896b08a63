#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/planners.hpp"

/// The steps of the files kind that its other files, or other kinds, use.
namespace hosthook {

// plan_claim.cpp

/// True if this is a config that calls one of `plugins`.
[[nodiscard]] bool calls_any(const Draft& draft, const HostPath& path, const std::set<std::string>& plugins);

/// True for a file at a recorded path that is ours and has been edited or damaged, and not replaced.
[[nodiscard]] bool is_changed_in_place(const Survey& survey, const View& view, const Ledger& ledger,
                                       const HostPath& path);

// plan_conditions.cpp

/// For `ifAbsent`. Tells whether the path has something that stays, and if so records that.
[[nodiscard]] bool give_way_to_what_is_there(BareDraft& draft, const WantedPath& want);
/// For `when`. Tells whether the file has to wait, and if so records that.
[[nodiscard]] bool wait_for_prerequisite(BareDraft& draft, const WantedPath& want);
/// Why a file that is no longer wanted stays until a waiting one has taken its place, if so.
[[nodiscard]] std::optional<std::string> awaited_successor(const Draft& draft, const FileEntry& entry);

// plan_earlier.cpp

/// The wanted paths that hold, or have displaced, what an earlier installer of this product left. That is no
/// original. Its configs under other names are recorded as adopted, and so are set aside by this run.
[[nodiscard]] std::set<HostPath> find_earlier_copies(BareDraft& draft, const Wanted& wanted);

// plan_directories.cpp

/// Records the directories leading to `place` that are ours to remove: missing, shared, or adopted.
void claim_lineage(BareDraft& draft, const Place& place);
void claim_directory(BareDraft& draft, const Place& dir);
/// Lets go of directories, removing those that will be empty.
void release_directories(FinalDraft& draft, const std::vector<DirectoryEntry>& leaving);

// plan_release.cpp

/// Lets go of the draft's leaving files. Those that are simply to be removed, and that a config might still
/// need, stay in that list.
void release_files(BareDraft& draft);
/// Removes the rest of the leaving files, or holds them (rule 7).
void remove_or_hold(FinalDraft& draft);
/// A config of ours, under the names that other products have given it.
[[nodiscard]] std::vector<FileEntry> renamed_copies(const Survey& survey, const View& view,
                                                    const FileEntry& entry);

// plan_making_way.cpp

/// A plan that removes our own file where the new recipe wants a directory, or our own directory where it
/// wants a file. Empty if there is none, or if they cannot all go.
[[nodiscard]] Result<std::optional<Planned>> plan_making_way(const Survey& survey, const Manifest& mine,
                                                             const Wanted& wanted, const InstallMode& mode);

}  // namespace hosthook
