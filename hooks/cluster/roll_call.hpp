#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/attachments.hpp"
#include "node/live_pods.hpp"

namespace hosthook::cluster {

/// A pod with networks from NetworkAttachmentDefinitions.
struct AttachedPod {
  std::string name;  ///< NAMESPACE/NAME.
  std::string node;  ///< Empty while it waits for one.
  std::set<NetworkName> networks;
};

/// The pods of every namespace that are on the pod network of some nodes, and have not ended.
class RollCall {
 public:
  /// It does not try on many nodes that have containerd and no Multus, where no pod's cached config counts.
  /// It gives up after a tenth of the run's time, since a large cluster has far more pods than nodes.
  [[nodiscard]] static Result<RollCall> take(Session& session, const std::vector<NodeInfo>& nodes,
                                             bool is_every_node);

  /// Empty for a node that was not asked about, or whose list would not fit a worker's environment.
  [[nodiscard]] std::optional<LivePods> live_on(const std::string& node) const;
  [[nodiscard]] const std::vector<AttachedPod>& attached() const { return attached_; }

 private:
  void add(const Json& pod, bool is_every_node);

  std::chrono::system_clock::time_point listed_ = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::map<std::string, std::vector<std::string>> uids_;  ///< By node.
  std::vector<AttachedPod> attached_;
};

}  // namespace hosthook::cluster
