#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "observe/payload.hpp"

/// What is wrong with a recipe that can be read. `check` and `install` both go by this.
namespace hosthook {

struct Mistake {
  enum class Weight : std::uint8_t {
    Fatal,      ///< It would break the node, so `install` refuses it.
    Doubtful,   ///< `install` warns of it, since such a recipe may be in use.
    Unchecked,  ///< Perhaps none, but that cannot be told from here.
  };
  Weight weight = Weight::Doubtful;
  std::string where;  ///< Such as "line 7", or a key of the recipe.
  std::string what;

  [[nodiscard]] static Mistake at(int line, Weight weight, std::string what);
  [[nodiscard]] std::string text() const { return where + ": " + what; }
};

/// One of the files, symlinks and directories that a payload places.
struct PayloadPath {
  HostPath path;
  const FileRule* rule;
  const Payload::Item* item;

  /// Null unless its bytes are at hand, as those of a config are.
  [[nodiscard]] const std::string* text() const;
};
[[nodiscard]] std::vector<PayloadPath> paths_in(const Payload& payload);

/// What is known of the node that a recipe is for.
struct Surroundings {
  std::function<bool(const HostPath& dir)> is_bin_dir;
  std::function<bool(const HostPath& dir)> is_net_dir;
  std::function<bool(const HostPath& dir)> has_parts;  ///< Besides those that the recipe places there.
  /// Whether the node has a config that a runtime loads, and that sorts before this one.
  std::function<bool(const HostPath& config)> has_config_before;
  bool has_stand_ins = false;  ///< Some of the recipe's variables had no value.
};

/// True for a config that a runtime loads, and that has plugins of its own.
[[nodiscard]] bool is_loadable_config(const std::string& name, const std::string& text);

/// In its configs and chain entries.
[[nodiscard]] std::vector<Mistake> mistakes_in_configs(const Payload& payload, const Surroundings& around);
/// In its patterns, and in the names that look like one.
[[nodiscard]] std::vector<Mistake> mistakes_in_patterns(const Recipe& recipe);

/// For an install. It fails at a fatal mistake, and returns a warning for each doubtful one.
[[nodiscard]] Result<std::vector<std::string>> refuse_or_warn(const Payload& payload, const Node& node);

}  // namespace hosthook
