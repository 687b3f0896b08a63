# The SR-IOV CNI plugin. It has no config of its own.
apiVersion: hosthook/v1
name: sriov
generated:
  - path: ${hostCNIBinDir}/sriov
  # What each virtual function was like before a pod took it.
  - path: /var/lib/cni/sriov
  - path: /var/lib/cni/sriov/*
  - path: /var/lib/cni/sriov/pci/*
writers:
  daemonSets: [kube-sriov-cni-ds, kube-sriov-cni-ds-amd64]
leaves:
  - Virtual functions keep their settings, and those that running pods have stay with those pods.
  - The SR-IOV device plugin and the NetworkAttachmentDefinitions stay, since they are installed separately.
