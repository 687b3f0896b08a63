# What the product puts on a node: the name of a built-in recipe, or a recipe as a map or as text.
# In a map, apiVersion may be left out. It has no default, since Helm lets no map replace text or text a map.
# recipe: multus

# The installation's name on the nodes. Default: the release's name.
name: ""

# The nodes' CNI directories. Default: the parent chart's own values of these names if it uses the
# includes, else what its DaemonSet mounts, else /opt/cni/bin and /etc/cni/net.d. With adopt, the last
# resort is not that default but what each node discovers, for which workers mount its /.
hostCNIBinDir: ""
hostCNINetDir: ""

# Only for a recipe that uses ${kubeletDir}. Default: /var/lib/kubelet.
kubeletDir: ""

# Where each node keeps its manifests and backups.
stateDir: /var/lib/hosthook

# Host directories to mount besides those that the chart finds in the recipe, such as one that comes from a
# variable. One that contains the bin dir is mounted instead of it, which keeps a symlink in between visible:
# for k3s's data/current, give /var/lib/rancher/k3s/data.
extraHostPaths: []

# Take what the recipe describes as the product's own even if nobody recorded it. Such files are set
# aside on uninstall, not deleted. A parent chart that does not use the includes needs this.
adopt: false

# Fail helm uninstall unless every node is clean, instead of deferring nodes and reporting held files.
strict: false

# An image with /hosthook, and whatever the recipe's `from` paths name.
image:
  repository: localhost/hosthook
  # Default: this chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# For the hook and its workers, as [{name: ...}]. The parent's DaemonSet needs its own.
# A Job that waits for a node gets copies, which outlive the release.
imagePullSecrets: []

# The type that may write the host's directories where SELinux is enforcing.
seLinuxType: spc_t

# On OpenShift the hook and its workers need a SecurityContextConstraints (SCC) that allows the host's
# network, host paths and root. The parent's DaemonSet needs its own.
scc:
  # Whether the hook's ServiceAccount is granted the use of it. With auto, only where the cluster has SCCs.
  grant: auto
  name: privileged

# The two containers that the includes add to the parent's DaemonSet.
installer:
  # For ${env.NAME} in the recipe.
  env: []
  # The same, from the parent chart's values. With {MTU: network.mtu}, ${env.MTU} is its .Values.network.mtu.
  envFromValues: {}
  # Volumes of the parent's that hold `from` sources.
  extraVolumeMounts: []
  resources:
    requests: {cpu: 1m, memory: 16Mi}

readiness:
  # The pod is not Ready while something of the recipe is missing, unchained, waiting or unable to run.
  # If this is off, that is only logged. It never delays the start of the product's own containers.
  enabled: true
  # How often the kubelet asks. The pod stops being Ready at the second bad answer.
  periodSeconds: 10

cleanup:
  # If this is off, there is no hook, and helm uninstall leaves the files on the nodes. So does the janitor.
  enabled: true
  # The hook ends by then. Keep it below helm's --timeout, which is 300 s.
  timeoutSeconds: 270
  # For one node: its writer has to stop and its worker to finish.
  nodeTimeoutSeconds: 90
  # Nodes at once, after the first. Default: a tenth of the nodes, and at least 50.
  # parallel: 50
  # No further node is started after this many have failed.
  maxFailures: 3
  # Clean only the nodes with these labels, such as "pool!=virtual". Default: every Linux node.
  nodeSelector: ""
  # Act only while Helm's own record says that the release is being uninstalled. Turn this off where
  # there is no such record, as under Argo CD.
  requireHelmRecord: true
  # Where that record is, if not in the release's namespace. Under Flux: the HelmRelease's storageNamespace,
  # which by default is its own namespace.
  helmRecordNamespace: ""
  # Once the first node is clean, the hook starts an ordinary pod there to see that pods still get a
  # network. Set this to do without.
  skipProbe: false
  # The hook lists the pods and NetworkAttachmentDefinitions of every namespace, to name those that still use
  # a plugin that is leaving. Set this to withhold that right. The hook then says what it could not read.
  skipPodLookup: false
  # Where Jobs wait for unreachable nodes. Set it if the release's namespace is about to go too.
  deferredNamespace: ""
  # Further taints that the hook's own pod may ignore; workers ignore all. Never tolerate
  # node.kubernetes.io/unreachable, or the hook may be placed on a node that is off.
  tolerations: []
  priorityClassName: ""
  # For the hook and each worker. A full node refuses a worker that has requests.
  resources: {}
