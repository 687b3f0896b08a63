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
needs:
  - file: /var/lib/calico/nodename
