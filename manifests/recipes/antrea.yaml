# Antrea, alone or chained.
apiVersion: hosthook/v1
name: antrea
generated:
  - path: ${hostCNINetDir}/*-antrea.conf*
    plugin: antrea
  - path: ${hostCNIBinDir}/antrea
  - path: /etc/sysctl.d/99-zzzz-antrea.conf
sockets:
  - path: /run/antrea/cni.sock
network:
  # Not antrea-gw0 or antrea-tun0: only Open vSwitch can delete its own ports.
  links: [antrea-wg0, antrea-mc-wg0, antrea-egress0, antrea-ingress0, {name: antrea-ext.#, type: vlan}]
  chains: [ANTREA-*]
  nftTables: [antrea]
  ipsets: [ANTREA-*, CLUSTER-NODE-IP, CLUSTER-NODE-IP6, LOCAL-FLEXIBLE-IPAM-POD-IP, LOCAL-FLEXIBLE-IPAM-POD-IP6]
writers:
  daemonSets: [antrea-agent]
  processes: [antrea-agent]
leaves:
  - The plugins that it copied to the bin dir stay, since others use them too. They are bandwidth, loopback and portmap.
  - The Open vSwitch bridge br-int stays until a reboot, with antrea-gw0, its routes and the pods' links. The bridge may
    hold the node's uplink. Reboot before another network uses the same addresses.
  - The routing tables and rules of Egress, the sysctls that it set and the rest of /run/antrea stay until a reboot.
  - Its logs in /var/log/antrea stay.
  - The annotations that begin with node.antrea.io stay on each Node, since some of them are your settings.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - socket: /run/antrea/cni.sock
