# The wrapped chart's own values. The hook reads hostCNIBinDir and hostCNINetDir off its DaemonSet.
multus-cni: {}

hosthook:
  recipe: multus
  adopt: true
