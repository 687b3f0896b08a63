#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/image.hpp"
#include "base/prerequisite.hpp"
#include "kinds/kind.hpp"
#include "recipe/variables.hpp"

namespace hosthook {

struct FileRule {
  enum class Source : std::uint8_t { From, Content, Symlink, Kubeconfig };

  RecipePath where;
  Source source = Source::Content;
  std::string value;  ///< The source's path, the text, or the symlink's target.
  std::optional<unsigned> mode;
  bool optional = false;
  bool if_absent = false;
  std::optional<Prerequisite> when;
};

struct WantedPath {
  Place place;
  Shared<Image> image;  ///< Of a file, a symlink or a directory.
  bool optional = false;
  bool kubeconfig = false;
  bool if_absent = false;     ///< Whatever else is there stays.
  Shared<Prerequisite> when;  ///< It does not appear before this is met.

  /// Empty unless it is a CNI config.
  [[nodiscard]] std::set<std::string> called_plugins() const;
};

/// What was at a path before any installation took it. Its bytes are in `STATE/backups/SHA256`.
struct Original {
  FileState file;
  bool adopted = false;  ///< The product's own after all, so it is set aside instead of given back.
  friend bool operator==(const Original&, const Original&) = default;
};

struct FileEntry {
  Place place;
  Content placed;
  std::vector<Content> earlier;  ///< Ours too, until the upgrade that replaces them finishes (rule 1).
  /// The hashes of those versions that somebody else has rewritten, to chain an entry. They count as ours in
  /// this run only, and are left out of the stored manifest, where they would be a warrant to delete.
  std::set<std::string> rewritten;
  Shared<Original> original;  ///< Every manifest that shares the path has the same one.
  /// A file at this path that was born later is somebody else's. It is absent from the manifest that is
  /// written just after the file, whose own time then stands for it.
  std::optional<Timestamp> placed_by;
  bool plugin = false;      ///< Directly in the bin dir, so a config may call it.
  bool kubeconfig = false;  ///< Its token changes by design, so its signature proves it too (rule 4).
  bool generated = false;   ///< A match of a pattern, recorded here since it is held.
  bool held = false;        ///< No longer wanted, but it could not go yet.
  bool if_absent = false;   ///< Any other file will do in its place.

  /// `placed`, then `earlier`.
  [[nodiscard]] std::vector<Content> versions() const;
  [[nodiscard]] bool is_ours(const Content& seen) const;
  friend bool operator==(const FileEntry&, const FileEntry&) = default;
};

/// A file that the recipe wants and that was already there. It is not ours, but `status` checks it.
struct FoundEntry {
  Place place;
  Content content;
  bool if_absent = false;  ///< Any other file will do in its place.
  friend bool operator==(const FoundEntry&, const FoundEntry&) = default;
};

/// A file that the recipe wants, and that has not appeared yet.
struct WaitingEntry {
  Place place;
  Prerequisite when;

  /// What a report says of it.
  [[nodiscard]] std::string reason() const;
  friend bool operator==(const WaitingEntry&, const WaitingEntry&) = default;
};

struct DirectoryEntry {
  Place place;
  bool adopted = false;
  friend bool operator==(const DirectoryEntry&, const DirectoryEntry&) = default;
};

/// The files, symlinks and directories that we place (rules 4, 5 and 8). Maps are keyed by resolved path.
struct FilesKind {
  static constexpr std::string_view kRecipeKey = "files";

  struct Rules {
    std::vector<FileRule> files;
  };
  struct Wishes {
    std::map<HostPath, WantedPath> paths;
  };
  struct Record {
    std::map<HostPath, FileEntry> files;
    std::map<HostPath, FoundEntry> found;
    std::map<HostPath, WaitingEntry> waiting_files;
    std::map<HostPath, DirectoryEntry> directories;
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::set<std::string> rename_suffixes;  ///< What known products add to the names of other configs.
    /// By wanted path: what is wrong with its `when`. It has no entry where that is met.
    std::map<HostPath, std::string> unmet;
    /// Single-plugin configs of ours that are absent since they became lists. Each is still recorded for the
    /// sake of the original that it displaced, which returns when the list leaves.
    std::set<HostPath> living_on_as_lists;
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.files.empty() && record.directories.empty(); }
  static std::vector<Place> places(const Record& record);
  static void move_base(Record& record, const HostPath& from, const HostPath& to);
  static void withdraw_adoption(Record& record);

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);
  static void follow(Survey& survey);

  static std::vector<Place> places_to_write(const Wishes& wishes, const Place& net_dir);
  static bool overlaps(const Wishes& wishes, const Record& record);
  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static void release(BareDraft& draft, const Wanted& wanted);
  static Result<> finish(FinalDraft& draft, const Wanted& wanted);
  static void check(Inspection& inspection);
};

}  // namespace hosthook
