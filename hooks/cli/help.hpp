#pragma once

namespace hosthook::help {

struct Page {
  const char* summary;
  const char* details;
};

inline constexpr Page kProgram{
    .summary = "Puts files on a Kubernetes node, records each, and takes back exactly those.",
    .details = R"(Examples:
  hosthook install demo.yaml        place a recipe's files
  hosthook status                   check the disk against the manifests
  hosthook uninstall demo           undo the install
  hosthook install --help           a command's own options

Exit codes:
  0  done, or nothing to do
  1  failed; running again continues
  2  bad flags or input; nothing was changed
  3  ran, but something needs attention)"};

inline constexpr Page kInstall{.summary = "Place a recipe's files; run again to upgrade or repair",
                               .details = R"(Examples:
  hosthook install demo.yaml --dry-run
  hosthook install demo.yaml --root /host
  hosthook install demo.yaml --cni-bin-dir /var/lib/rancher/k3s/data/cni \
    --cni-net-dir /var/lib/rancher/k3s/agent/etc/cni/net.d)"};

inline constexpr Page kUninstall{.summary = "Remove what an install placed, and give back what it replaced",
                                 .details = R"(Examples:
  hosthook uninstall demo --dry-run
  hosthook uninstall demo --output json
  hosthook uninstall multus --adopt                     clear files that nobody recorded
  hosthook uninstall demo --adopt --recipe demo.yaml    the same, for a product of your own)"};

inline constexpr Page kStatus{.summary = "List what is installed, and check that it is still in place",
                              .details = R"(Examples:
  hosthook status
  hosthook status demo --output json)"};

inline constexpr Page kRestore{.summary = "List what was set aside, put it back, or delete it",
                               .details = R"(Examples:
  hosthook restore                                    list
  hosthook restore 20260301-120000-demo               put back
  hosthook restore 20260301-120000-demo --discard     delete for good)"};

inline constexpr Page kDoctor{.summary = "Find why pods do not start, and make the repairs that are safe",
                              .details = R"(Examples:
  hosthook doctor
  hosthook doctor --fix --only configs,sockets)"};

inline constexpr Page kReset{.summary = "Clear a node that is leaving its cluster", .details = R"(Examples:
  hosthook reset --dry-run
  systemctl stop kubelet && hosthook reset --yes
  hosthook reset --yes --only sandboxes,mounts)"};

inline constexpr Page kSnapshot{.summary = "Print the node's CNI files and network state, for diff and learn",
                                .details = R"(Examples:
  hosthook snapshot > before.json
  hosthook snapshot --path /etc/sysctl.d --path /var/lib/demo > before.json)"};

inline constexpr Page kDiff{.summary = "Say what has changed since a snapshot; exit 3 if anything has",
                            .details = R"(Examples:
  hosthook diff before.json
  hosthook diff before.json after.json --output json)"};

inline constexpr Page kLearn{.summary = "Print a recipe for what has appeared since a snapshot",
                             .details = R"(Examples:
  hosthook learn before.json --name demo > demo.yaml
  hosthook learn --plugin demo-cni --name demo > demo.yaml    for a product that is there already)"};

inline constexpr Page kCheck{.summary = "Find the mistakes in a recipe, without a node",
                             .details = R"(Examples:
  hosthook check demo.yaml
  MTU=1400 hosthook check demo.yaml --output json)"};

inline constexpr Page kRecipes{.summary = "List the built-in recipes, or print one", .details = R"(Examples:
  hosthook recipes
  hosthook recipes multus > my-multus.yaml)"};

inline constexpr Page kClusterDoctor{.summary = "Examine each node, and try a pod on it",
                                     .details = R"(Examples:
  hosthook cluster doctor --image IMAGE -n kube-system
  hosthook cluster doctor --image IMAGE -n kube-system --fix)"};

inline constexpr Page kIdle{.summary = "Do nothing until stopped; for a pod that only installs, or probes",
                            .details = R"(Examples:
  hosthook idle)"};

inline constexpr Page kReady{
    .summary = "Exit 0 if a watcher finds its installation working; for a readiness probe",
    .details = R"(Examples:
  hosthook install demo.yaml --watch --ready-file /run/demo/ready &
  hosthook ready --ready-file /run/demo/ready)"};

inline constexpr Page kCluster{.summary = "Run a command on every node of a cluster", .details = R"(Examples:
  hosthook cluster status my-release -n kube-system
  hosthook cluster uninstall --help)"};

inline constexpr Page kClusterUninstall{.summary = "Stop a product's DaemonSet and clean each node",
                                        .details = R"(Examples:
  hosthook cluster uninstall my-release -n kube-system --dry-run
  hosthook cluster uninstall my-release -n kube-system --node worker-7
  hosthook cluster uninstall multus --adopt --image IMAGE)"};

inline constexpr Page kClusterPrune{.summary = "Clean the nodes that a DaemonSet no longer selects",
                                    .details = R"(Examples:
  hosthook cluster prune my-release -n kube-system --dry-run
  hosthook cluster prune multus --adopt --image IMAGE)"};

inline constexpr Page kClusterWatch{.summary = "Keep cleaning the nodes that DaemonSets leave",
                                    .details = R"(The chart hosthook-janitor runs this for you.

Examples:
  hosthook cluster watch --image IMAGE -n kube-system --products multus)"};

inline constexpr Page kClusterStatus{.summary = "List what each node has installed, and check it",
                                     .details = R"(Examples:
  hosthook cluster status my-release -n kube-system
  hosthook cluster status --image IMAGE --output json)"};

inline constexpr Page kClusterSnapshot{
    .summary = "Print every node's CNI files and network state, as one file", .details = R"(Examples:
  hosthook cluster snapshot --image IMAGE -n kube-system > before.json)"};

inline constexpr Page kClusterDiff{.summary = "Say what has changed on each node since a snapshot",
                                   .details = R"(Examples:
  hosthook cluster diff before.json --image IMAGE -n kube-system
  hosthook cluster diff before.json after.json)"};

inline constexpr Page kClusterLearn{.summary = "Print a recipe for what has appeared on every node",
                                    .details = R"(Examples:
  hosthook cluster learn before.json --name demo --image IMAGE -n kube-system > demo.yaml
  hosthook cluster learn --plugin demo-cni --name demo --image IMAGE -n kube-system)"};

inline constexpr Page kClusterRestore{
    .summary = "List what each node has set aside, put it back, or delete it", .details = R"(Examples:
  hosthook cluster restore --image IMAGE
  hosthook cluster restore 20260301-120000-old-cni --image IMAGE)"};

inline constexpr Page kClusterDeferred{.summary = "List, or cancel, the Jobs that wait for a node",
                                       .details = R"(Examples:
  hosthook cluster deferred -n kube-system
  hosthook cluster deferred my-release -n kube-system --node worker-7 --cancel)"};

}  // namespace hosthook::help
