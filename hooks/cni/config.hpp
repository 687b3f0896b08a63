#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/signature.hpp"

/// CNI network configs, read the way containerd and CRI-O read them.
namespace hosthook::cni {

/// Runtimes take any bytes inside a string, such as a comment in Latin-1, where our parser takes only UTF-8.
[[nodiscard]] Result<Json> parse_config(std::string_view text);

/// True for a name that a runtime would load: `.conf`, `.conflist` or `.json`, dotfiles too.
[[nodiscard]] bool is_config_name(std::string_view name);
/// True for a config's name with something added, which is how products disable one.
[[nodiscard]] bool is_disabled_config_name(std::string_view name);
/// Only a `.conflist` is read as a list of plugins.
[[nodiscard]] bool is_list_name(std::string_view name);

/// The name of a list for that of a single plugin's config, and the reverse.
[[nodiscard]] std::string name_of_the_other_form(const std::string& name);

/// Some editors put this at the start of a file. No runtime loads a config that has it.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Says why, if a runtime may well load this config although we cannot read it. It is then unknown, and not
/// broken (rule 15).
[[nodiscard]] std::optional<std::string> beyond_our_limits(std::string_view text);

/// Why a runtime would refuse this config, or why we cannot read it. Empty if it would load it.
[[nodiscard]] std::optional<std::string> defect(std::string_view name, std::string_view text);

/// The same for the keys of a list that came with CNI 1.1. An older runtime passes over those.
[[nodiscard]] std::optional<std::string> defect_since_1_1(std::string_view name, std::string_view text);

/// The directory beside a list that holds further plugins of it, one in each `.conf` file. It has the
/// network's name. Empty if the config can have none.
[[nodiscard]] std::string parts_dir(std::string_view name, std::string_view text);

[[nodiscard]] inline bool is_part_name(std::string_view name) { return name.ends_with(".conf"); }

/// The plugins that the runtime itself runs for this config, in order.
[[nodiscard]] std::vector<std::string> types_in(std::string_view name, std::string_view text);

/// The versions of CNI that a config can be run in, and the plugins that have to know one of them.
struct Versions {
  std::set<std::string> offered;  ///< Empty if the config names none.
  std::set<std::string> plugins;
};
[[nodiscard]] Versions versions_in(std::string_view name, std::string_view text);

/// What a config needs from the node.
struct Needs {
  std::string network;
  std::set<std::string> plugins;              ///< Named anywhere in it, or called unnamed by one that is.
  std::set<std::string> certain;              ///< Those among them that are surely run from the bin dir.
  std::set<HostPath> bin_dirs;                ///< Where it looks for plugins itself.
  std::map<std::string, HostPath> delegates;  ///< Where a plugin with no `binDir` looks for each of its own.
  std::set<HostPath> paths;                   ///< Every absolute path in it, or that a plugin reads unnamed.
  std::set<std::string> kubeconfigs;          ///< A relative one starts at the net dir.
  /// The other configs that it hands pods to, each by its file name or its network name.
  std::set<std::string> delegated;
  bool wraps = false;  ///< It hands pods to another network, which is one of those or is written inside it.
  std::set<std::string> bridges;  ///< The links that the `bridge` plugin makes for it.

  /// Where one of its plugins is looked for, besides the runtime's bin dirs.
  [[nodiscard]] std::set<HostPath> dirs_for(const std::string& plugin) const;
};

/// Errs towards needing more: from text that does not parse, it takes whatever looks like a plugin's name.
[[nodiscard]] Needs needs_of(std::string_view text);

/// Whether a config bears a signature that is not empty.
[[nodiscard]] bool bears(std::string_view text, const Signature& signature);

/// The needs of the configs stored in a file of libcni's result cache, or of a meta-plugin's own.
/// Empty if the file is damaged, since nothing can then replay it.
[[nodiscard]] Needs needs_of_cache(std::string_view text);

/// Whose a file of libcni's result cache is. Empty means that it does not say.
struct Attachment {
  std::string sandbox;
  std::string pod;  ///< NAMESPACE/NAME.
  std::string pod_uid;
  std::string network;
  std::string netns;
  std::set<std::string> links;  ///< Those of its interfaces that are on the node's side.
};
[[nodiscard]] Attachment attachment_of(std::string_view cache);

}  // namespace hosthook::cni
