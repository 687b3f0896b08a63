#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "plan/planners.hpp"

namespace hosthook::test {

/// A node that exists only in memory, for the tests of the planners. It has the flat directories `/bin` and
/// `/net`, and its `STATE` is `/state`.
class PaperNode {
 public:
  /// Makes a new file, also where there is one already.
  void write(const std::string& path, const std::string& text);
  void edit_in_place(const std::string& path, const std::string& text);
  void rename(const std::string& from, const std::string& to);
  void remove(const std::string& path);

  /// The text of each file outside `STATE`.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  [[nodiscard]] bool has_state() const;

  /// What an observer would have found for a run that wants this.
  [[nodiscard]] Survey survey(const Wanted& wanted = {}) const;
  /// Carries out the writes and removals of a plan.
  Planned apply(Result<Planned> planned);

  Planned install(const std::string& name, const Wanted& wanted, const InstallMode& mode = {});
  Planned uninstall(const std::string& name, const Wanted* adopted = nullptr);
  /// Puts back the first set of files that was set aside.
  Planned restore();

  std::optional<net::Network> network;  ///< Empty while it is out of sight.
  bool has_birth_times = true;

 private:
  struct File {
    std::string text;
    unsigned mode = 0644;
    Birth birth;
  };
  void observe(const HostPath& path, const File& file, Survey& survey) const;

  std::map<HostPath, File> files_;
  std::uint32_t clock_ = 0;  ///< It counts the files that have been made.
};

using Files = std::map<std::string, std::string>;

[[nodiscard]] Place place_of(const std::string& path);
/// A config list that calls these plugins.
[[nodiscard]] std::string config_calling(const std::vector<std::string>& plugins);
[[nodiscard]] Wanted wanting(const Files& files, const std::vector<std::string>& patterns = {});

/// A plan's changes in their order, such as "write /bin/demo". A file in `STATE` goes by its folder's name.
[[nodiscard]] std::vector<std::string> steps_of(const Planned& planned);
/// On what ground a plan destroys what is at a path. Empty if it leaves the path alone.
[[nodiscard]] std::optional<Warrant::Ground> ground_for(const Planned& planned, const std::string& path);
/// What a report says of a path, or of an object with this name.
[[nodiscard]] std::vector<Verdict> verdicts_on(const std::vector<Line>& lines, const std::string& name);

}  // namespace hosthook::test
