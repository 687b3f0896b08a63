#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cluster/commands.hpp"
#include "kube/client.hpp"

namespace hosthook::cluster {

/// Up to this many nodes are asked about one by one. For more, one list of the whole cluster is cheaper.
inline constexpr std::size_t kFewNodes = 20;

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  [[nodiscard]] static Taint of(const Json& taint);
  /// Kubernetes itself sets these, on a node that is off or unwell.
  [[nodiscard]] bool is_trouble() const {
    return key.starts_with("node.kubernetes.io/") || key.starts_with("node.cloudprovider.kubernetes.io/");
  }
};

/// Each entry of a map of labels, as `KEY=VALUE`.
[[nodiscard]] std::vector<std::string> label_list(const Json& labels);

struct NodeInfo {
  std::string name;
  std::string runtime;
  std::vector<Taint> taints;
  std::vector<std::string> labels;  ///< Kept only for a node in trouble, since thousands take much memory.
  /// Its kubelet is heard from. One that is NotReady for lack of a CNI is reachable.
  bool reachable = false;
  /// The product's DaemonSets do not select it. They may have once, so a worker looks, but cannot fail the
  /// run.
  bool unselected = false;

  [[nodiscard]] static NodeInfo of(const Json& node);
  [[nodiscard]] bool has_had_a_kubelet() const { return !runtime.empty(); }
};

/// One cluster command's connection, and what all its parts need to know.
struct Session {
  Options options;  ///< With both namespaces filled in.
  Deadline deadline;
  kube::Client api;
  std::string run;  ///< Unique, and part of the names of what this run makes.

  [[nodiscard]] kube::Resource core(const char* plural) const {
    return {.plural = plural, .namespace_name = options.namespace_name};
  }
  [[nodiscard]] static kube::Resource apps(const char* plural, const std::string& namespace_name) {
    return {.group = "apps", .plural = plural, .namespace_name = namespace_name};
  }
  [[nodiscard]] kube::Resource jobs() const {
    return {.group = "batch", .plural = "jobs", .namespace_name = options.deferred_namespace};
  }

  /// The nodes that the options select, by name. Windows nodes and virtual ones are never among them.
  [[nodiscard]] Result<std::vector<NodeInfo>> nodes();
  /// A command line that acts on the same cluster and namespace.
  [[nodiscard]] std::string command_line(std::vector<std::string> words,
                                         const std::string& namespace_name = {}) const;
};

/// Connects and runs `body`, whose error becomes part of the report.
[[nodiscard]] Report run_session(const Options& options, std::string command, std::string name,
                                 const std::function<Result<>(Session&, Report&)>& body);

/// An installation's name as it can stand in a label or an object's name.
[[nodiscard]] std::string slug(const std::string& name);

/// The metadata of something that we make for an installation, in one of the roles below.
[[nodiscard]] Json metadata_for(const std::string& object_name, const char* role,
                                const std::string& installation);
/// Selects those; an empty name selects every installation's.
[[nodiscard]] std::string selector_for(const char* role, const std::string& installation);
inline constexpr const char* kNameAnnotation = "hosthook/name";

struct Owner {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
};
[[nodiscard]] Json owner_references(const std::vector<Owner>& owners);

}  // namespace hosthook::cluster
