#include "cli/command.hpp"
#include "cluster/commands.hpp"
#include "janitor/janitor.hpp"

namespace hosthook {
namespace {

/// A cluster command's values, which live as long as its action.
struct ClusterValues {
  cluster::Options options;
  cluster::Uninstall uninstall;
  janitor::Request janitor;
  std::string subject;
  bool destroy = false;
  bool fix = false;
  std::vector<std::string> only;
};

void add_connection_options(Command& command, cluster::Options& options, const char* namespace_help) {
  command.group("The cluster", false);
  command.option("--kubeconfig", options.kubeconfig, "FILE",
                 "Default: the one that kubectl uses, or the pod's service account");
  command.option("--context", options.context, "NAME", "Default: the current one");
  command.option("-n,--namespace", options.namespace_name, "NAME", namespace_help);
}

void add_cluster_options(Command& command, cluster::Options& options) {
  add_connection_options(command, options,
                         "The namespace of the worker pods, and of the add-on if you name one");
  command.option("--node", options.nodes, "NAME", "Only this node; may be repeated");
  command.run_options(options.dry_run, options.timeout, "The time limit for the whole run. Default: 4m");
}

/// All but the directories.
void add_worker_pod_options(Command& command, cluster::Options& options) {
  cluster::WorkerSettings& worker = options.worker;
  command.option("--parallel", options.parallel,
                 "How many nodes to work on at once. Default: a tenth of them, and at least 50");
  command.option("--node-timeout", options.node_timeout, "The time limit for one node. Default: 90s");
  command.option("--image", worker.image, "IMAGE",
                 "An image that has hosthook at /hosthook. Default: localhost/hosthook:" HOSTHOOK_VERSION);
  command.option("--pull-policy", worker.pull_policy, "POLICY", "Default: IfNotPresent");
  command.option("--pull-secret", worker.pull_secrets, "NAME",
                 "A Secret for pulling the image; may be repeated");
  command.option("--selinux-type", worker.selinux_type, "TYPE", "Default: spc_t");
  command.option("--resources", worker.resources, "JSON", "Each worker's requests and limits. Default: none");
  command.option("--priority-class", worker.priority_class, "NAME", "Default: none");
}

/// What `uninstall` and `prune` take off the nodes.
void add_subject_options(Command& command, ClusterValues& values) {
  cluster::Uninstall& request = values.uninstall;
  command.required("NAME", request.name, "The installation; for a chart, its release's name");
  command.flag("--adopt", request.adopt,
               "Also set aside the files that a recipe describes, even if hosthook did not install them");
  command.option("--recipe", request.recipe, "RECIPE",
                 "The recipe for --adopt. Default: the built-in recipe called NAME");
  command.needs("--recipe", "--adopt");
  command.option("--release", request.release, "NAME",
                 "The add-on's Helm release. With --adopt, only its DaemonSets are stopped");
  command.flag(
      "--host-network", values.options.worker.host_network,
      "Let workers remove the add-on's links, routes and rules. Default: only if its recipe names any");
}

void add_cluster_uninstall(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  cluster::Uninstall& request = values->uninstall;
  add_subject_options(command, *values);
  command.option("--deferred-namespace", values->options.deferred_namespace, "NAME",
                 "The namespace for the Jobs that clean unreachable nodes later");
  command.flag("--no-probe", values->options.no_probe, "Do not test the first cleaned node with a probe pod");
  add_worker_options(command, values->options);
  command.internal_group(false);
  command.flag("--require-helm-record", request.require_helm_record,
               "Act only if Helm is uninstalling the release");
  command.option("--helm-record-namespace", request.helm_record_namespace, "NAME",
                 "The namespace of Helm's record, if that is not the release's own");
  command.option("--owner", request.owner, "NAME",
                 "A ServiceAccount of the release. The add-on's remaining pods are deleted with it");
  command.action = [values, &command](const Announce& /*announce*/) {
    values->uninstall.strict = command.strict;
    return cluster::uninstall(values->options, values->uninstall);
  };
}

void add_cluster_prune(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  add_subject_options(command, *values);
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::prune(values->options, values->uninstall);
  };
}

void add_cluster_watch(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  janitor::Request& request = values->janitor;
  cluster::Options& options = values->options;
  command.list("--products", request.products, "NAME,...",
               "Also look after these built-in recipes' DaemonSets");
  command.flag("--remove-network", request.remove_network,
               "Also remove links, routes and rules, which cannot be restored");
  command.group("The workers", false);
  add_worker_pod_options(command, options);
  add_connection_options(command, options, "The namespace for the worker pods, ConfigMaps and Events");
  command.run_options(options.dry_run, options.timeout, "The time limit for one cleanup. Default: 4m");
  command.internal_group(false);
  command.option("--owner", request.owner, "NAME",
                 "A ServiceAccount. The janitor's ConfigMaps and workers are deleted with it");
  command.action = [values](const Announce& announce) {
    return janitor::run(values->options, values->janitor, announce);
  };
}

void add_cluster_status(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.option("NAME", values->subject, "", "Only this installation");
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::status(values->options, values->subject);
  };
}

void add_cluster_restore(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.option("ID", values->subject, "",
                 "The id of the files to put back. Without it, every id is listed");
  command.flag("--discard", values->destroy, "Delete those files for good instead");
  command.needs("--discard", "ID");
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::restore(values->options, values->subject, values->destroy);
  };
}

void add_cluster_doctor(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.doctor_options(values->fix, values->only);
  command.flag("--no-probe", values->options.no_probe, "Do not test each node with a probe pod");
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::doctor(values->options, values->fix, values->only);
  };
}

void add_cluster_deferred(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.option("NAME", values->subject, "", "Only the Jobs of this installation");
  command.flag("--cancel", values->destroy, "Delete the Jobs, so that their nodes keep the files");
  add_cluster_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::deferred(values->options, values->subject, values->destroy);
  };
}

}  // namespace

void add_worker_options(Command& command, cluster::Options& options) {
  cluster::WorkerSettings& worker = options.worker;
  command.group(
      "The workers, which are one pod on each node. Default: as in the DaemonSet of the add-on that you name",
      false);
  command.option("-l,--selector", options.selector, "LABELS", "Only on nodes with these labels");
  command.option("--max-failures", options.max_failures,
                 "Start no further node after this many fail. Default: 3");
  add_worker_pod_options(command, options);
  command.option("--cni-bin-dir", worker.bin_dir, "DIR", "The directory of the nodes' CNI plugins");
  command.option("--cni-net-dir", worker.net_dir, "DIR", "The directory of the nodes' CNI configs");
  command.option("--kubelet-dir", worker.kubelet_dir, "DIR",
                 "The kubelet's directory, for a recipe that uses it");
  command.option("--state-dir", worker.state_dir, "DIR", "The directory of hosthook's records on the nodes");
  command.option("--host-path", worker.host_paths, "DIR", "Another directory to mount; may be repeated");
  add_cluster_options(command, options);
}

void add_cluster_commands(Command& program) {
  Command& cluster = program.command("cluster", help::kCluster);
  add_cluster_uninstall(cluster.command("uninstall", help::kClusterUninstall));
  add_cluster_prune(cluster.command("prune", help::kClusterPrune));
  add_cluster_watch(cluster.command("watch", help::kClusterWatch));
  add_cluster_status(cluster.command("status", help::kClusterStatus));
  add_cluster_doctor(cluster.command("doctor", help::kClusterDoctor));
  add_cluster_compare_commands(cluster);
  add_cluster_restore(cluster.command("restore", help::kClusterRestore));
  add_cluster_deferred(cluster.command("deferred", help::kClusterDeferred));
}

}  // namespace hosthook
