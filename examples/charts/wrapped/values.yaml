image: lab.local/busybox:1
hostCNIBinDir: /opt/cni/bin

hosthook:
  adopt: true
  recipe:
    generated:
      - path: ${hostCNIBinDir}/wrapped
      - path: ${hostCNINetDir}/wrapped.d/*
      - path: ${hostCNINetDir}/99-wrapped.conf*
        plugin: wrapped
