#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/roll_call.hpp"
#include "cluster/subject.hpp"

/// Who would miss a plugin that is about to leave. These are pure functions.
namespace hosthook::cluster {

/// A few nodes that can say which plugins would leave: the first, and those with the most attached pods.
[[nodiscard]] std::vector<NodeInfo> nodes_to_ask(const std::vector<NodeInfo>& nodes,
                                                 const std::vector<AttachedPod>& pods);

/// Those of the definitions' plugins that would leave, going by the rows of a dry run. Only a node knows what
/// a directory of plugins held, and which give way to an original. If none has told, the recipe decides.
[[nodiscard]] std::set<std::string> leaving_plugins(const std::vector<Definition>& definitions,
                                                    const Target& target,
                                                    const std::vector<NodeRow>& preview);

struct PluginUsers {
  std::vector<Line> pods;
  std::vector<Line> definitions;
  std::set<std::string> plugins;

  /// One sentence, which names the first few. Empty if there are none.
  [[nodiscard]] std::string summary() const;
};

/// A definition that no pod uses counts only if it outlasts the release, and the plugin leaves every node.
[[nodiscard]] PluginUsers users_of(const std::set<std::string>& leaving,
                                   const std::vector<Definition>& definitions,
                                   const std::vector<AttachedPod>& pods, bool leaves_every_node);

}  // namespace hosthook::cluster
