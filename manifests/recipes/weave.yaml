# Weave Net, with the binary of every version that ever ran.
apiVersion: hosthook/v1
name: weave
generated:
  - path: ${hostCNINetDir}/10-weave.conf*
    plugin: weave-net
  - path: ${hostCNIBinDir}/weave-net
  - path: ${hostCNIBinDir}/weave-ipam
  - path: ${hostCNIBinDir}/weave-plugin-*
  - path: ${hostCNIBinDir}/weave-net.tmp
  - path: ${hostCNIBinDir}/weave-ipam.tmp
  - path: /var/lib/weave
  - path: /var/lib/weave/*
network:
  # LXC names its links "veth" and six random characters, which may begin with "we".
  links: [weave, vethwe-*, vethwedu, vethwepl*, vethwepg*, {name: vxlan-6784, type: vxlan}]
  chains: [WEAVE, WEAVE-*]
  firewallRules: [{comment: Block non-local access to Weave Net control port}]
  ipsets: [weave-*, weaver-no-masq-local]
writers:
  daemonSets: [weave-net]
  processes: [weaver]
leaves:
  - Its kernel datapath, which is named datapath, stays until a reboot.
  - The sysctls that it set stay until a reboot, and so do its INPUT and FORWARD rules for Docker's bridge.
  - The runtime's cached results for its pods stay in /var/lib/cni/results. Nothing uses them once those pods are gone.
needs:
  - port: 6784
