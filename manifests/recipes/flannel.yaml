# Flannel. The flannel binary is not claimed, since Calico ships it too.
apiVersion: hosthook/v1
name: flannel
generated:
  - path: ${hostCNINetDir}/10-flannel.conf*
    plugin: flannel
  - path: ${hostCNINetDir}/.10-flannel.conflist.tmp*
writers:
  daemonSets: [kube-flannel-ds, kube-flannel]
  processes: [flanneld]
