# Whereabouts. Configs that use it for addresses are their owners', and hold it.
apiVersion: hosthook/v1
name: whereabouts
generated:
  - path: ${hostCNIBinDir}/whereabouts
  - path: ${hostCNINetDir}/whereabouts.d/*
writers:
  daemonSets: [whereabouts, whereabouts-chart, rke2-multus-rke2-whereabouts]
  processes: [ip-control-loop, install-cni.sh]
