#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/report.hpp"
#include "lifecycle/view.hpp"

namespace hosthook {

/// A path's end state: an image, or nothing.
struct Edit {
  Place place;
  std::optional<Image> image;
  bool withdraws = false;  ///< It takes a file of ours away, so it waits for the configs (rule 3).
};

struct PendingAside {
  AsideItem item;
  Source source;
};

/// One installation's entry for a path.
struct Claim {
  std::string name;
  const FileEntry* entry;
};

/// Whose the thing at a claimed path is.
enum class Standing : std::uint8_t {
  Absent,
  Ours,      ///< Some installation placed it, or adopted it.
  Original,  ///< What was there before, not yet displaced or already given back.
  Foreign,
};

/// The end state of one install or uninstall, as the planning steps build it up. It says nothing of order;
/// `schedule` derives that.
class Draft {
 public:
  /// `ledger` is the stored one, with a manifest for `installation` and anything adopted already in it.
  Draft(const Survey& survey, std::string installation, const Ledger& ledger);

  const Survey* node;
  std::string name;
  View view;

  /// The manifests to write before the node changes. They cover both the old state and the new (rule 1).
  Ledger ahead;
  /// The manifests to write at the end.
  Ledger after;
  std::map<HostPath, Edit> edits;
  std::map<HostPath, MakeDirectory> new_directories;
  std::map<HostPath, Place> spent_directories;
  std::map<HostPath, Place> dead_sockets;
  Stage teardown;                         ///< Of the network, once no config calls for it.
  std::map<std::string, Source> backups;  ///< By hash.
  std::vector<PendingAside> aside;
  std::vector<Line> lines;
  std::vector<std::string> warnings;

  [[nodiscard]] Manifest& mine_ahead() { return ahead.at(name); }
  [[nodiscard]] Manifest& mine_after() { return after.at(name); }
  void say(Verdict verdict, const Place& place, std::string reason = {});

  /// Every installation's entry for a path, the latest install first.
  [[nodiscard]] std::vector<Claim> claims(const HostPath& path) const;
  [[nodiscard]] Standing standing(const HostPath& path) const;

  /// These bytes, from the path itself or from a backup.
  [[nodiscard]] std::optional<Source> bytes_of(const Place& place, const Content& content) const;
  /// Before a path is overwritten: backs up what is there, if an original or another installation needs it.
  void preserve(const Place& place);

  void set_aside(const Place& place, const Image& image, const std::string& reason,
                 std::string repaired_to = {});
  /// False if its bytes are nowhere to be had.
  bool set_aside(const Place& place, const Original& original, const std::string& reason);

  /// What a path will hold once the edits so far are made.
  [[nodiscard]] bool exists_after(const HostPath& path) const;
  [[nodiscard]] std::optional<Image> image_after(const Place& place) const;
  [[nodiscard]] std::optional<Result<std::string>> text_after(const HostPath& path) const;
  /// The configs that a directory will hold, in the runtime's order.
  [[nodiscard]] Result<std::vector<Place>> configs_after(const Place& dir) const;

 private:
  std::multimap<HostPath, FileState> already_aside_;
};

[[nodiscard]] std::vector<Claim> claims_on(const Ledger& ledger, const HostPath& path);

/// True if `seen` is that very file, and not just one with its bytes.
[[nodiscard]] bool is_untouched(const FileState& recorded, const FileState& seen);

}  // namespace hosthook
