# What the installer in the CNI agent of Istio 1.30 does on a node, when its plugin is chained.
# Settings: POD_NAMESPACE (required), AMBIENT_ENABLED, NATIVE_NFTABLES, ENABLE_AMBIENT_DETECTION_RETRY, LOG_LEVEL
# and PLUGIN_DIR.
apiVersion: hosthook/v1
name: istio-cni
files:
  - path: ${hostCNIBinDir}/istio-cni
    from: ${env.PLUGIN_DIR:-/opt/cni/bin}/istio-cni
  # The plugin looks for this name in cni_agent_run_dir.
  - path: /run/istio-cni/istio-cni-kubeconfig
    kubeconfig: true
chain:
  - type: istio-cni
    name: istio-cni
    cni_agent_run_dir: /run/istio-cni
    pod_namespace: ${env.POD_NAMESPACE}
    exclude_namespaces: [kube-system]
    plugin_log_level: ${env.LOG_LEVEL:-info}
    native_nftables: ${bool:env.NATIVE_NFTABLES:-false}
    ambient_enabled: ${bool:env.AMBIENT_ENABLED:-false}
    enable_ambient_detection_retry: ${bool:env.ENABLE_AMBIENT_DETECTION_RETRY:-false}
    # In ambient mode a pod joins by its own label, or by its namespace's unless it opts out.
    enablement_selectors:
      - podSelector:
          matchLabels: {istio.io/dataplane-mode: ambient}
      - namespaceSelector:
          matchLabels: {istio.io/dataplane-mode: ambient}
        podSelector:
          matchExpressions: [{key: istio.io/dataplane-mode, operator: NotIn, values: [none]}]

# What the agent makes beside the kubeconfig.
generated:
  - path: /run/istio-cni/istio-cni*.log*
sockets:
  - path: /run/istio-cni/*.sock
