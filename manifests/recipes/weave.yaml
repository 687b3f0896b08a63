# Weave Net, with the binary of every version that ever ran.
apiVersion: hosthook/v1
name: weave
generated:
  - path: ${hostCNINetDir}/10-weave.conf*
    plugin: weave-net
  - path: ${hostCNIBinDir}/weave-net
  - path: ${hostCNIBinDir}/weave-ipam
  - path: ${hostCNIBinDir}/weave-plugin-*
network:
  # Its kernel datapath, named just "datapath", stays until a reboot.
  # LXC names its links "veth" and six random characters, which may begin with "we".
  links: [weave, vethwe-*, vethwedu, vethwepl*, vethwepg*, {name: vxlan-6784, type: vxlan}]
  chains: [WEAVE, WEAVE-*]
  firewallRules: [{comment: Block non-local access to Weave Net control port}]
  ipsets: [weave-*, weaver-no-masq-local]
writers:
  daemonSets: [weave-net]
  processes: [weaver]
needs:
  - port: 6784
