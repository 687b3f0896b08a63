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
writers:
  daemonSets: [cilium]
  processes: [cilium-agent]
