# Antrea, alone or chained.
apiVersion: hosthook/v1
name: antrea
generated:
  - path: ${hostCNINetDir}/*-antrea.conf*
    plugin: antrea
  - path: ${hostCNIBinDir}/antrea
writers:
  daemonSets: [antrea-agent]
  processes: [antrea-agent]
needs:
  - socket: /run/antrea/cni.sock
