# Kube-OVN.
apiVersion: hosthook/v1
name: kube-ovn
generated:
  - path: ${hostCNINetDir}/*-kube-ovn.conf*
    plugin: kube-ovn
  - path: ${hostCNIBinDir}/kube-ovn
  - path: ${hostCNIBinDir}/kube-ovn.tmp.*
sockets:
  - path: /run/openvswitch/kube-ovn-daemon.sock
network:
  # Not ovn0 or mirror0: only Open vSwitch can delete its own ports. Other OVN-* chains are OVN-Kubernetes's.
  chains: [OVN-PREROUTING, OVN-POSTROUTING, OVN-OUTPUT, OVN-MASQUERADE, OVN-NAT-POLICY, OVN-NAT-PSUBNET-*]
  firewallRules: [{comment: "ovn-subnet-gateway,*"}]
  ipsets: [ovn40*, ovn60*]
writers:
  daemonSets: [kube-ovn-cni]
  processes: [kube-ovn-daemon]
leaves:
  - The plugins that it copied to the bin dir stay, since others use them too. They are ipvlan, loopback, macvlan and
    portmap.
  - The Open vSwitch bridges stay, with ovn0, its routes, mirror0 and the pods' links. A provider's bridge holds the
    node's uplink. Reboot before another network uses the same addresses.
  - The network namespace ovnext, the OUTPUT rules for the UDP ports 6081 and 4789, the sysctls that it set and what is
    in /run/openvswitch and /run/ovn stay until a reboot.
  - Its databases in /etc/origin/openvswitch and /etc/origin/ovn stay, and so do its logs in /var/log/kube-ovn,
    /var/log/ovn and /var/log/openvswitch.
  - /usr/local/bin/kubectl-ko stays, since you may have installed it yourself.
  - The annotations that begin with ovn.kubernetes.io and the condition NetworkUnavailable stay on each Node.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - socket: /run/openvswitch/kube-ovn-daemon.sock
