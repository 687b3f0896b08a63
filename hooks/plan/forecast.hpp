#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/plan.hpp"
#include "plan/view.hpp"

namespace hosthook {

/// A path's end state: an image, or nothing.
struct Edit {
  Place place;
  Shared<Image> image;
  Warrant warrant;         ///< For what is there now.
  bool withdraws = false;  ///< It takes a file of ours away, so it waits for the configs (rule 3).
};

/// The node as it will be once some changes are made. With none, it is the node as its view shows it.
class Forecast {
 public:
  /// The view leaves out the chain entries that `ledger` records.
  explicit Forecast(const Survey& seen, const Ledger& ledger = {})
      : survey{&seen}, view{seen, ledger}, bin_dir{seen.dirs.bin.path} {}

  const Survey* survey;
  View view;
  HostPath bin_dir;  ///< Where the plugins of the installation at hand are.
  std::map<HostPath, Edit> edits;
  std::map<HostPath, MakeDirectory> new_directories;
  std::map<HostPath, Place> spent_directories;
  std::map<HostPath, Place> dead_sockets;

  /// It replaces any earlier edit of that path.
  void edit(Edit change);

  /// What a path will hold once the edits so far are made.
  [[nodiscard]] bool exists_after(const HostPath& path) const;
  [[nodiscard]] Shared<Image> image_after(const Place& place) const;
  [[nodiscard]] std::optional<Result<std::string>> text_after(const HostPath& path) const;
  /// Empty if the file will be absent, or cannot be read.
  [[nodiscard]] std::string text_or_empty(const HostPath& path) const {
    return text_after(path).value_or("").value_or("");
  }
  /// The configs that a directory will hold, in the runtime's order.
  [[nodiscard]] Result<std::vector<Place>> configs_after(const Place& dir) const;
};

}  // namespace hosthook
