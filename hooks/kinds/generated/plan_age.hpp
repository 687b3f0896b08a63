#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "plan/draft.hpp"

namespace hosthook {

enum class Age : std::uint8_t {
  Older,    ///< It was there before the pattern was recorded, or `restore` put it back, so it stays.
  Newer,    ///< It was made since, and may be deleted.
  Unknown,  ///< It may be either, so it is set aside.
};

/// Tells the age of the files that match one recorded pattern, whatever they are called now (rule 13).
///
/// A file is older if its path, its bytes or its birth time says so. Editing a file and saving it anew
/// changes all but the path, and a rename then changes that too. So unless each older match is still as it
/// was, any other match may be an edit of one.
class AgeTest {
 public:
  AgeTest(const Survey& survey, const View& view, const GeneratedEntry& entry);

  [[nodiscard]] Age of(const HostPath& match) const;

 private:
  void find_lost_files(const Survey& survey);
  [[nodiscard]] bool is_named_after_a_lost_file(const HostPath& match) const;

  const View* view_;
  const GeneratedEntry* entry_;
  bool knows_neighbours_;
  bool missed_older_files_;  ///< Any match may then have replaced one.
  std::set<std::string> older_bytes_;
  std::set<std::string> doubtful_bytes_;
  std::set<HostPath> doubtful_paths_;        ///< A file that may be older has had these names.
  std::set<HostPath> lost_;                  ///< Where the older files were that cannot be found.
  std::set<HostPath> lost_from_;             ///< The directories of those.
  bool an_older_match_has_changed_ = false;  ///< An older match is no longer at its path with its bytes.
};

/// For a plan that writes somebody's file anew, at `to`. Each recorded pattern keeps the age that the file
/// had at `from`.
void carry_age(Draft& draft, const HostPath& from, const FileState& file, const HostPath& to);
/// The same where the plan also changes the file's bytes, to `content`.
void carry_age(Draft& draft, const HostPath& from, const FileState& file, const HostPath& to,
               const Content& content);

/// What `restore` puts back is older than every recorded pattern.
void note_restored(Draft& draft, const HostPath& path, const Content& content);

}  // namespace hosthook
