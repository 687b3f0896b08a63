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
  - path: /etc/sysctl.d/99-zzz-override_cilium.conf
  - path: /run/cilium/cilium.pid
renames:
  - suffix: .cilium_bak
sockets:
  - path: /run/cilium/*.sock
network:
  links:
    # Not cilium_tunl or cilium_ip6tnl: those are the kernel's own devices, renamed.
    - cilium_host
    - cilium_net
    - cilium_health
    - cilium_vxlan
    - cilium_geneve
    - cilium_wg#
    - cilium_ipip#
    - {name: lxc%%%%%%%%%%%%, type: veth}
    - {name: lxc_health, type: veth}
    - {name: lxc%%%%%%%%%%%%, type: netkit}
    - {name: lxc_health, type: netkit}
  # It moves the rule of the "local" table to priority 100, where that still works.
  routes: [{table: 2004}, {table: 2005}]
  routingRules: [{table: 2004}, {table: 2005}]
  chains: [CILIUM_*, OLD_CILIUM_*]
  ipsets: [cilium_node_set_v4, cilium_node_set_v6]
  bpfPins: [cilium, cilium_*]
writers:
  daemonSets: [cilium]
  processes: [cilium-agent]
leaves:
  - The plugin loopback stays, since others use it too.
  - BPF programs stay attached to the node's links and sockets until a reboot.
  - The routing tables 200 to 202, the routing rules of ENI mode, cilium_tunl and cilium_ip6tnl stay until a reboot.
  - The sysctls that it set, the mount /run/cilium/cgroupv2 and the rest of /run/cilium stay until a reboot.
  - What is in /var/lib/cilium stays, and so do its annotations and taints on each Node.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - socket: /run/cilium/cilium.sock
