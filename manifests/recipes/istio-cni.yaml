# Istio's CNI plugin, chained or with a config of its own.
apiVersion: hosthook/v1
name: istio-cni
generated:
  - path: ${hostCNINetDir}/*-istio-cni.conf*
    plugin: istio-cni
  - path: ${hostCNINetDir}/ZZZ-istio-cni-kubeconfig
  - path: ${hostCNIBinDir}/istio-cni
  - path: ${hostCNIBinDir}/istio-cni.tmp.*
chain:
  - type: istio-cni
writers:
  daemonSets: [istio-cni-node]
  processes: [install-cni]
needs:
  - file: /run/istio-cni/istio-cni-kubeconfig
