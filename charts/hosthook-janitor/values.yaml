# The janitor always looks after DaemonSets that have hosthook's containers. Name built-in recipes here, such
# as [multus], to have it look after those products too. `hosthook recipes` lists them.
products: []

# Also remove the links, routes, firewall rules and node conditions that a recipe names. They cannot be
# restored, so a DaemonSet that is deleted by mistake then takes the pod network with it.
# This also gives back the old values of its sysctls.
removeNetwork: false

# For the janitor and for every worker that it starts.
image:
  repository: localhost/hosthook
  # Default: this chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# As [{name: ...}].
imagePullSecrets: []

# The type that may write the host's directories where SELinux is enforcing.
seLinuxType: spc_t

# On OpenShift the janitor and its workers need a SecurityContextConstraints (SCC) that allows the host's
# network, host paths and root.
scc:
  # Whether the janitor's ServiceAccount is granted the use of it. With auto, only where the cluster has SCCs.
  grant: auto
  name: privileged

# For the janitor and its workers.
priorityClassName: ""

# The rest is for the janitor's own pod. Workers ignore every taint, and have no requests.
tolerations: []
nodeSelector: {}
resources:
  requests: {cpu: 1m, memory: 32Mi}
