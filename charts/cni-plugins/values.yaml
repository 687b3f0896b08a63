# The nodes' CNI directories. Nothing is written to the net dir; its configs decide which plugins are
# still in use at uninstall.
hostCNIBinDir: /opt/cni/bin
hostCNINetDir: /etc/cni/net.d

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
priorityClassName: system-node-critical

# Everything under this key is described in the hosthook chart's values.yaml.
hosthook:
  image:
    repository: localhost/cni-plugins
  recipe:
    files:
      - path: ${hostCNIBinDir}
        from: /plugins
