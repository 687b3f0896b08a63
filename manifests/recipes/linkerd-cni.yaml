# Linkerd's CNI plugin, which it chains into every config.
apiVersion: hosthook/v1
name: linkerd-cni
generated:
  - path: ${hostCNINetDir}/01-linkerd-cni.conf*
    plugin: linkerd-cni
  - path: ${hostCNINetDir}/ZZZ-linkerd-cni-kubeconfig
  - path: ${hostCNINetDir}/ZZZ-linkerd-cni-kubeconfig.install
  - path: ${hostCNIBinDir}/linkerd-cni
  - path: ${hostCNIBinDir}/linkerd-cni.install
chain:
  - type: linkerd-cni
writers:
  daemonSets: [linkerd-cni]
  processes: [install-cni.sh, linkerd2-cni-install]
leaves:
  - The configs that Linkerd turned from .conf files into .conflist files stay lists, and work as before.
  - Running pods keep Linkerd's rules in their own network namespaces until they are restarted.
