#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "engine/report.hpp"

/// The cluster commands: the same code in a Helm hook and on a laptop. Each runs a node command on every
/// node, in a worker pod, and reports each node's own result.
namespace hosthook::cluster {

/// What a worker pod is made of. Empty means unset.
struct WorkerSettings {
  std::string image;
  std::string pull_policy;
  std::vector<std::string> pull_secrets;
  std::string bin_dir;
  std::string net_dir;
  std::string kubelet_dir;
  std::string state_dir;
  std::vector<std::string> host_paths;  ///< To mount besides those.
  std::string selinux_type;
  std::string resources;  ///< JSON.
  std::string priority_class;
  /// Mount the host's `/`, so that each node discovers the directories that are unset.
  bool whole_host = false;
  /// Let them change the host's network. That takes its `/` too, for its iptables and Open vSwitch.
  bool host_network = false;

  /// Takes from `other` what is unset here.
  void fill_from(const WorkerSettings& other);
  /// The same from our defaults, for all but the CNI directories.
  void fill_from_defaults();
  friend bool operator==(const WorkerSettings&, const WorkerSettings&) = default;
};

struct Options {
  std::string kubeconfig;
  std::string context;
  std::string namespace_name;
  std::vector<std::string> nodes;
  std::string selector;
  WorkerSettings worker;
  std::string deferred_namespace;
  std::size_t parallel = 0;  ///< Nodes at once. With 0, that grows with the cluster.
  std::size_t max_failures = 3;
  Duration timeout = std::chrono::minutes{4};
  Duration node_timeout = std::chrono::seconds{90};
  bool dry_run = false;
  bool no_probe = false;  ///< Start no pod on the pod network to test it.

  [[nodiscard]] bool chooses_nodes() const { return !nodes.empty() || !selector.empty(); }
};

struct Uninstall {
  std::string name;
  bool adopt = false;
  std::string recipe;
  /// The Helm release, whose DaemonSets are the writers of an adopted product. Empty: that of `owner`.
  std::string release;
  std::string owner;  ///< The release's ServiceAccount, which takes along whatever we leave.
  bool require_helm_record = false;
  std::string helm_record_namespace;  ///< If that is not the release's.
  bool strict = false;

  [[nodiscard]] bool is_for_a_release() const { return !owner.empty() || !release.empty(); }
};

[[nodiscard]] Report uninstall(const Options& options, const Uninstall& request);
/// Cleans the nodes that the product's DaemonSets no longer select, and leaves those running.
[[nodiscard]] Report prune(const Options& options, const Uninstall& request);
/// An empty name means every installation.
[[nodiscard]] Report status(const Options& options, const std::string& name);
/// An empty id only lists.
[[nodiscard]] Report restore(const Options& options, const std::string& id, bool discard);
[[nodiscard]] Report doctor(const Options& options, bool fix, const std::vector<std::string>& only);
/// Lists the Jobs that wait for a node, or cancels them.
[[nodiscard]] Report deferred(const Options& options, const std::string& name, bool cancel);

}  // namespace hosthook::cluster
