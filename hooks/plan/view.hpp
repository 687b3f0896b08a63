#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cni/plugin_list.hpp"
#include "plan/survey.hpp"

namespace hosthook {

/// A config list that some manifest has chained, as it stands on the disk.
struct ChainedList {
  enum class State : std::uint8_t {
    Gone,        ///< The file is, or every entry of ours in it.
    Unreadable,  ///< Our entries may be in it.
    InPlace,
    Converted,   ///< It is what we made of `single`, whose name is free.
    Superseded,  ///< We made it of `single`, whose owner has written that again.
  };

  Place place;
  State state = State::Gone;
  std::optional<Place> single;
  std::string why;            ///< It is unreadable.
  bool pristine = false;      ///< Nobody but us has changed it since we made it of `single`.
  bool same_network = false;  ///< The `single` that has superseded it has the same network name.
  std::map<std::string, std::vector<ChainEntry>> recorded;  ///< By type, from all manifests.
  std::vector<ChainEntry> present;                          ///< Ours, as they stand in the file.
};

/// Takes the recorded entries, which are by type, out of `config`. Returns those that it had, in their order.
std::vector<ChainEntry> strip_entries(cni::PluginList& config,
                                      const std::map<std::string, std::vector<ChainEntry>>& recorded);

/// The node as it would be without any installation's chain entries.
///
/// Files are planned against this view and the entries are put back afterwards, so a config can be one
/// installation's file and carry another's entries, and neither has to know.
class View {
 public:
  /// With an empty ledger no entries are known, so it shows the disk as it is.
  View(const Survey& survey, const Ledger& ledger);

  std::map<HostPath, ChainedList> lists;

  [[nodiscard]] const Seen& at(const HostPath& path) const;
  /// Null if there is no config to read.
  [[nodiscard]] const Result<std::string>* text(const HostPath& path) const;
  /// What is at a place, ready to be written elsewhere. It must be a file or a symlink.
  [[nodiscard]] Image image(const Place& place) const;
  /// True for a single-plugin config that is absent because its list has been edited, and stays a list.
  [[nodiscard]] bool became_a_list(const HostPath& path) const;
  /// True if the file is a kubeconfig that bears our signature.
  [[nodiscard]] bool is_our_kubeconfig(const HostPath& path) const;
  /// These bytes, from the path itself or from a backup.
  [[nodiscard]] std::optional<Source> bytes_of(const Place& place, const Content& content) const;
  /// The paths that are present only in this view.
  [[nodiscard]] std::vector<Place> only_here() const;

  /// The disk as it is, with what this view knows of the lists.
  [[nodiscard]] View unmasked() const;

 private:
  [[nodiscard]] bool is_loadable(const HostPath& config) const;
  struct Mask {
    Seen seen;
    Result<std::string> text;
  };
  void unchain(ChainedList& list, const std::vector<Unchained>& known, const Ledger& ledger);

  const Survey* survey_;
  std::map<HostPath, Mask> masks_;
};

}  // namespace hosthook
