# Cilium. The configs that it renamed get their names back.
apiVersion: hosthook/v1
name: cilium
generated:
  - path: ${hostCNINetDir}/*cilium*.conf*
    plugin: cilium-cni
  - path: ${hostCNIBinDir}/cilium-cni
  - path: ${hostCNIBinDir}/.cilium-cni.new
  - path: ${hostCNIBinDir}/cilium-mount
  - path: ${hostCNIBinDir}/cilium-sysctlfix
renames:
  - suffix: .cilium_bak
network:
  links:
    - cilium_*
    - {name: lxc%%%%%%%%%%%%, type: veth}
    - {name: lxc_health, type: veth}
  # It moves the rule of the "local" table to priority 100, where that still works.
  routes: [{table: 2004}, {table: 2005}]
  routingRules: [{table: 2004}, {table: 2005}]
  chains: [CILIUM_*, OLD_CILIUM_*]
  ipsets: [cilium_node_set_v4, cilium_node_set_v6]
  bpfPins: [cilium, cilium_*]
writers:
  daemonSets: [cilium]
  processes: [cilium-agent]
