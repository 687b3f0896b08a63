# Calico, and its half of Canal. The other half's network is in the flannel recipe.
apiVersion: hosthook/v1
name: calico
generated:
  - path: ${hostCNINetDir}/10-calico.conf*
    plugin: calico
  - path: ${hostCNINetDir}/10-canal.conf*
    plugin: calico
  - path: ${hostCNINetDir}/calico-kubeconfig
  - path: ${hostCNINetDir}/calico-tls/etcd-*
  - path: ${hostCNIBinDir}/calico
  - path: ${hostCNIBinDir}/calico-ipam
  - path: ${hostCNIBinDir}/calico.tmp
  - path: ${hostCNIBinDir}/calico-ipam.tmp
  - path: /var/lib/calico
  - path: /var/lib/calico/*
sockets:
  - path: /run/calico/*.ctl
network:
  links:
    - {name: cali%%%%%%%%%%%, type: veth}
    - vxlan.calico
    - vxlan-v6.calico
    - wireguard.cali
    - wg-v6.cali
    - bpfin.cali
    - bpfout.cali
  # Routes of the protocol "bird" may be any routing daemon's.
  routes: [{protocol: 80}]
  chains: [cali-*]
  firewallRules: [{comment: "cali:*"}]
  nftTables: [calico, calico-arp]
  ipsets: [cali40*, cali60*, cali4t#, cali6t#]
  bpfPins: [cali_*]
  conditions: [{type: NetworkUnavailable, reason: CalicoIsDown}]
writers:
  daemonSets: [calico-node, canal, rke2-canal]
  processes: [calico-node, calico component felix]
leaves:
  - The plugins that it copied to the bin dir stay, since others use them too. They are flannel, host-local, loopback,
    portmap, tuning and bandwidth.
  - Routes of the protocol bird and the address on tunl0 stay until a reboot, since they may be another program's.
  - BPF programs and the rest of /run/calico and /run/nodeagent stay until a reboot.
  - Its logs in /var/log/calico stay.
  - The annotations that begin with projectcalico.org stay on each Node, since some of them are your settings.
  - The sockets of its CSI driver stay. The recipe kubelet-sockets removes them.
  - With Canal, Flannel's half of the network stays. The recipe flannel removes it.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - file: /var/lib/calico/nodename
