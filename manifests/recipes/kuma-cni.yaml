# Kuma's CNI plugin, chained or with a config of its own.
apiVersion: hosthook/v1
name: kuma-cni
generated:
  - path: ${hostCNINetDir}/*kuma-cni.conf*
    plugin: kuma-cni
  - path: ${hostCNINetDir}/ZZZ-kuma-cni-kubeconfig
  - path: ${hostCNIBinDir}/kuma-cni
chain:
  - type: kuma-cni
writers:
  daemonSets: [kuma-cni-node]
  processes: [install-cni]
leaves:
  - Running pods keep Kuma's rules in their own network namespaces until they are restarted.
