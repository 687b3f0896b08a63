# Weave Net, with the binary of every version that ever ran.
apiVersion: hosthook/v1
name: weave
generated:
  - path: ${hostCNINetDir}/10-weave.conf*
    plugin: weave-net
  - path: ${hostCNIBinDir}/weave-net
  - path: ${hostCNIBinDir}/weave-ipam
  - path: ${hostCNIBinDir}/weave-plugin-*
writers:
  daemonSets: [weave-net]
  processes: [weaver]
