# Contiv.
apiVersion: hosthook/v1
name: contiv
generated:
  - path: ${hostCNINetDir}/1-contiv.conf*
    plugin: contivk8s
  - path: ${hostCNIBinDir}/contivk8s
writers:
  daemonSets: [contiv-netplugin, contiv-netmaster]
  processes: [netplugin]
