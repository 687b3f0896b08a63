# The CNI reference plugins, and a network that uses them.
# CNI_PLUGINS names the directory to copy them from, such as /usr/lib/cni.
apiVersion: hosthook/v1
name: plugins
files:
  - path: ${hostCNIBinDir}
    from: ${env.CNI_PLUGINS}
  - path: ${hostCNINetDir}/05-example.conflist
    content: |
      {
        "cniVersion": "1.0.0",
        "name": "example",
        "plugins": [
          {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}
        ]
      }
