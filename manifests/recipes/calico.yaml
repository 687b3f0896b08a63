# Calico, and Canal.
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
writers:
  daemonSets: [calico-node, canal, rke2-canal]
  processes: [calico-node]
