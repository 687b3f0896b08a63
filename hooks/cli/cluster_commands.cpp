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
                 "Default: as kubectl, or the pod's service account");
  command.option("--context", options.context, "NAME", "Default: the current one");
  command.option("-n,--namespace", options.namespace_name, "NAME", namespace_help);
}

void add_cluster_options(Command& command, cluster::Options& options) {
  add_connection_options(command, options, "Where the product is, and the workers run");
  command.option("--node", options.nodes, "NAME", "Only this node; may be repeated");
  command.run_options(options.dry_run, options.timeout, "For the whole run. Default: 4m");
}

/// All but the directories.
void add_worker_pod_options(Command& command, cluster::Options& options) {
  cluster::WorkerSettings& worker = options.worker;
  command.option("--parallel", options.parallel, "Nodes at once. Default: a tenth of them, and at least 50");
  command.option("--node-timeout", options.node_timeout, "For one node. Default: 90s");
  command.option("--image", worker.image, "IMAGE", "One that holds /hosthook");
  command.option("--pull-policy", worker.pull_policy, "POLICY", "Default: IfNotPresent");
  command.option("--pull-secret", worker.pull_secrets, "NAME", "May be repeated");
  command.option("--selinux-type", worker.selinux_type, "TYPE", "Default: spc_t");
  command.option("--resources", worker.resources, "JSON", "Requests and limits. Default: none");
  command.option("--priority-class", worker.priority_class, "NAME", "Default: none");
}

/// What `uninstall` and `prune` take off the nodes.
void add_subject_options(Command& command, ClusterValues& values) {
  cluster::Uninstall& request = values.uninstall;
  command.required("NAME", request.name, "The installation; for a chart, its release's name");
  command.flag("--adopt", request.adopt, "Also set aside what a recipe describes, recorded or not");
  command.option("--recipe", request.recipe, "RECIPE", "That recipe. Default: the built-in NAME");
  command.needs("--recipe", "--adopt");
  command.option("--release", request.release, "NAME",
                 "The Helm release; with --adopt, its DaemonSets are the writers. Default: the owner's");
  command.flag("--host-network", values.options.worker.host_network,
               "Let workers remove a recorded network. Default: if the recipe has one");
}

void add_cluster_uninstall(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  cluster::Uninstall& request = values->uninstall;
  add_subject_options(command, *values);
  command.flag("--require-helm-record", request.require_helm_record,
               "Act only if Helm is uninstalling that release");
  command.option("--helm-record-namespace", request.helm_record_namespace, "NAME",
                 "Where Helm keeps its record, if not with the release");
  command.option("--owner", request.owner, "NAME",
                 "A ServiceAccount whose deletion takes the detached pods along");
  command.option("--deferred-namespace", values->options.deferred_namespace, "NAME",
                 "Where Jobs wait for unreachable nodes");
  command.flag("--no-probe", values->options.no_probe, "Do not try a pod on the first node afterwards");
  add_worker_options(command, values->options);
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
  command.option("--owner", request.owner, "NAME",
                 "A ServiceAccount whose deletion takes the ConfigMaps and workers along");
  command.group("The workers", false);
  add_worker_pod_options(command, options);
  add_connection_options(command, options, "Where the workers, ConfigMaps and Events go");
  command.run_options(options.dry_run, options.timeout, "For one cleanup. Default: 4m");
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
  command.option("ID", values->subject, "", "What to put back");
  command.flag("--discard", values->destroy, "Delete it for good instead");
  command.needs("--discard", "ID");
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::restore(values->options, values->subject, values->destroy);
  };
}

void add_cluster_doctor(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.doctor_options(values->fix, values->only);
  command.flag("--no-probe", values->options.no_probe, "Do not try a pod on each node");
  add_worker_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::doctor(values->options, values->fix, values->only);
  };
}

void add_cluster_deferred(Command& command) {
  const auto values = std::make_shared<ClusterValues>();
  command.option("NAME", values->subject, "", "Only this installation's");
  command.flag("--cancel", values->destroy, "Delete them, so that their nodes keep the files");
  add_cluster_options(command, values->options);
  command.action = [values](const Announce& /*announce*/) {
    return cluster::deferred(values->options, values->subject, values->destroy);
  };
}

}  // namespace

void add_worker_options(Command& command, cluster::Options& options) {
  cluster::WorkerSettings& worker = options.worker;
  command.group("The workers. Default: as in the product's DaemonSet", false);
  command.option("-l,--selector", options.selector, "LABELS", "Only on nodes with these labels");
  command.option("--max-failures", options.max_failures,
                 "Start no further node after this many fail. Default: 3");
  add_worker_pod_options(command, options);
  command.option("--cni-bin-dir", worker.bin_dir, "DIR", "The nodes' CNI plugins");
  command.option("--cni-net-dir", worker.net_dir, "DIR", "The nodes' CNI configs");
  command.option("--kubelet-dir", worker.kubelet_dir, "DIR", "For a recipe that uses it");
  command.option("--state-dir", worker.state_dir, "DIR", "The nodes' manifests");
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
