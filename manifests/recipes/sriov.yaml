# The SR-IOV CNI plugin. It has no config of its own.
apiVersion: hosthook/v1
name: sriov
generated:
  - path: ${hostCNIBinDir}/sriov
writers:
  daemonSets: [kube-sriov-cni-ds, kube-sriov-cni-ds-amd64]
