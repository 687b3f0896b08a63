# What the example deb and rpm packages put on a node.
apiVersion: hosthook/v1
name: example-cni
files:
  - path: ${hostCNIBinDir}/example-cni
    from: example-cni
  - path: ${hostCNINetDir}/example-cni.d/settings
    content: "mtu = 1450\n"
