# What the example snap puts on a node, and the sockets that its kubelet plugins leave behind.
apiVersion: hosthook/v1
name: example-cni
files:
  - path: ${hostCNIBinDir}/example-cni
    from: bin/example-cni
sockets:
  - path: ${kubeletDir}/plugins_registry/*
  - path: ${kubeletDir}/plugins/*
  - path: ${kubeletDir}/plugins/*/*
