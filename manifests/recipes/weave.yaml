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
  links: [weave, vethwe*, {name: vxlan-6784, type: vxlan}]
  chains: [WEAVE, WEAVE-*]
  ipsets: [weave-*, weaver-no-masq-local]
writers:
  daemonSets: [weave-net]
  processes: [weaver]
