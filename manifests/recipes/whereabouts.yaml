# Whereabouts. Configs that use it for addresses are their owners', and hold it.
apiVersion: hosthook/v1
name: whereabouts
generated:
  - path: ${hostCNIBinDir}/whereabouts
  # Its settings and its kubeconfig. The plugin reads both whenever a pod starts or stops.
  - path: ${hostCNINetDir}/whereabouts.d/*
writers:
  daemonSets: [whereabouts, whereabouts-chart, rke2-multus-rke2-whereabouts]
  processes: [ip-control-loop, install-cni.sh]
leaves:
  - The NetworkAttachmentDefinitions stay, since they are yours. So do Whereabouts' CRDs, and the IPPools and other objects of those kinds.
  - The address of a pod that is deleted after Whereabouts' own pod stays reserved in its IPPool, since the plugin's token has ended with that pod.
