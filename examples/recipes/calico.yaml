# What the install-cni container of Calico 3.32 does on a node, with Kubernetes as the datastore.
# Settings: KUBERNETES_NODE_NAME (required), CNI_MTU, LOG_LEVEL, LOG_FILE_PATH and PLUGIN_DIR.
apiVersion: hosthook/v1
name: calico
files:
  - path: ${hostCNIBinDir}/calico
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/calico
  - path: ${hostCNIBinDir}/calico-ipam
    symlink: calico

  # Calico replaces the node's own copies of these, and an uninstall gives them back.
  # To leave the node's copies in place, add `ifAbsent: true` to each.
  - path: ${hostCNIBinDir}/flannel
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/flannel
  - path: ${hostCNIBinDir}/host-local
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/host-local
  - path: ${hostCNIBinDir}/loopback
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/loopback
  - path: ${hostCNIBinDir}/portmap
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/portmap
  - path: ${hostCNIBinDir}/tuning
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/tuning

  - path: ${hostCNINetDir}/calico-kubeconfig
    kubeconfig: true
  # With an MTU of 0, the plugin uses the one that calico-node has worked out.
  - path: ${hostCNINetDir}/10-calico.conflist
    mode: "0600"
    content: |
      {
        "cniVersion": "0.3.1",
        "name": "k8s-pod-network",
        "plugins": [
          {
            "type": "calico",
            "nodename": "${env.KUBERNETES_NODE_NAME}",
            "mtu": ${int:env.CNI_MTU:-0},
            "ipam": {"type": "calico-ipam"},
            "policy": {"type": "k8s"},
            "datastore_type": "kubernetes",
            "kubernetes": {"kubeconfig": "${hostCNINetDir}/calico-kubeconfig"},
            "log_level": "${env.LOG_LEVEL:-info}",
            "log_file_path": "${env.LOG_FILE_PATH:-/var/log/calico/cni/cni.log}"
          },
          {"type": "portmap", "capabilities": {"portMappings": true}, "snat": true}
        ]
      }
