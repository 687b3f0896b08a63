# Consul's CNI plugin, which it chains into the primary config.
apiVersion: hosthook/v1
name: consul-cni
generated:
  - path: ${hostCNINetDir}/ZZZ-consul-cni-kubeconfig*
  - path: ${hostCNIBinDir}/consul-cni
chain:
  - type: consul-cni
writers:
  daemonSets: [consul-cni]
  processes: [consul-k8s-control-plane install-cni]
leaves:
  - Running pods keep Consul's rules in their own network namespaces until they are restarted.
