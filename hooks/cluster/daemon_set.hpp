#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/release.hpp"
#include "cluster/session.hpp"
#include "cluster/workload.hpp"

namespace hosthook::cluster {

/// A DaemonSet whose pods keep writing the product's files. This much is enough to find them once it is gone.
struct WriterSet {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string selector;

  [[nodiscard]] std::string full_name() const { return namespace_name + '/' + name; }
  [[nodiscard]] kube::Resource resource() const { return Session::apps("daemonsets", namespace_name); }
  [[nodiscard]] kube::Resource pods() const { return {.plural = "pods", .namespace_name = namespace_name}; }
  friend bool operator==(const WriterSet&, const WriterSet&) = default;
};

struct Toleration {
  Taint taint;  ///< An empty key or effect stands for any.
  bool any_value = false;

  [[nodiscard]] bool covers(const Taint& other) const;
};

/// A live DaemonSet.
struct DaemonSet {
  WriterSet id;
  Workload workload;
  Release release;
  std::string instance;  ///< Its conventional label, which usually has the release's name.
  std::string owner;     ///< The operator's object that it is made from, as `KIND NAME`; usually empty.
  bool being_deleted = false;
  bool wants_cleanup = true;  ///< Neither its chart's values nor its annotation says otherwise.
  /// On how many nodes it has a pod. Empty while its controller has not made every pod that it wants.
  std::optional<std::size_t> nodes_with_a_pod;
  bool runs_nowhere = false;
  std::vector<Toleration> tolerations;
  std::vector<std::string> node_labels;  ///< Its `nodeSelector`, each as `KEY=VALUE`.

  [[nodiscard]] static DaemonSet of(const Json& object);
  [[nodiscard]] const std::string& group() const { return id.namespace_name; }
  [[nodiscard]] bool runs(const WriterNames& product) const { return workload.runs(product, id.name); }
  /// The taints that keep its pods from a node, whether or not it selects that node.
  [[nodiscard]] std::vector<Taint> kept_away_by(const NodeInfo& node) const;
  /// True if nothing that we can see keeps it from the node but that node's trouble, such as being off.
  [[nodiscard]] bool may_wait_for(const NodeInfo& node) const;
};

/// Those of one namespace, or of all if that is empty.
[[nodiscard]] Result<std::vector<DaemonSet>> list_daemon_sets(Session& session,
                                                              const std::string& namespace_name);

}  // namespace hosthook::cluster
